#include "services/authorization.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "services/account.h"

namespace firn {
namespace {

bool IsGranted(ObjectId grantee, const Object& object, std::string_view privilege) {
  return std::ranges::any_of(object.grants, [&](const Grant& grant) {
    return grant.grantee == grantee && !grant.future && (privilege.empty() || grant.privilege == privilege);
  });
}

bool HasPrivilege(const Object& role, const Object& object, std::string_view privilege) {
  const bool owns = object.owner == 0 ? role.name == kAdminRole : object.owner == role.id;
  return owns || IsGranted(role.id, object, privilege);
}

}  // namespace

void CheckAccess(const Snapshot& snapshot, const Object& session_role, const Access& access) {
  const Object& role = access.role != nullptr ? *access.role : session_role;
  const Object& object = *access.object;
  if (object.id != kAccountObject && object.parent != kAccountObject) {
    CheckAccess(snapshot, role, {snapshot.Find(object.parent), "USAGE"});
  }
  if (HasPrivilege(role, object, access.privilege)) return;
  throw Error(errors::kInsufficientPrivileges, fmt::format("Insufficient privileges to operate on {} '{}'",
                                                           AsciiLower(KindName(object.kind)), object.name));
}

bool MaySee(const Object& role, const Object& object) { return HasPrivilege(role, object, ""); }

bool HoldsRole(const Object& user, const Object& role) { return IsGranted(user.id, role, "USAGE"); }

}  // namespace firn
