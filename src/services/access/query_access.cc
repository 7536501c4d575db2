#include "services/access/query_access.h"

namespace firn {
namespace {

bool HasOnNamed(const QueryAsker& asker, ObjectKind kind, const std::string& name, const QueryOwner& query,
                std::string_view privilege) {
  const ObjectPtr object = asker.snapshot.Find(kAccountObject, kind, name);
  // One that is newer than the query has only taken the name.
  return object && object->created.time <= query.origin.start_time &&
         asker.roles.rights->Has(*object, privilege);
}

}  // namespace

bool MayReadResult(const QueryAsker& asker, const QueryOwner& query) {
  if (query.origin.user != asker.session.user()) return false;
  const ObjectPtr& user = asker.roles.user;
  if (query.facts.owners_rights) return !user && query.facts.role == asker.roles.primary->name;
  if (user && query.origin.start_time < user->created.time) return false;
  if (user && !asker.roles.is_restricted) return true;
  if (query.origin.session_id == asker.session.id()) return true;
  const ObjectPtr role = asker.snapshot.Find(kAccountObject, ObjectKind::kRole, query.facts.role);
  return role && asker.roles.rights->Includes(role->id) && (!user || role == asker.roles.primary);
}

bool MayMonitorQuery(const QueryAsker& asker, const QueryOwner& query) {
  return MayCancelQuery(asker, query) ||
         HasOnNamed(asker, ObjectKind::kUser, query.origin.user, query, "MONITOR") ||
         HasOnNamed(asker, ObjectKind::kWarehouse, query.facts.warehouse, query, "MONITOR");
}

bool MayCancelQuery(const QueryAsker& asker, const QueryOwner& query) {
  return asker.roles.rights->is_admin() || MayReadResult(asker, query) ||
         HasOnNamed(asker, ObjectKind::kUser, query.origin.user, query, kOwnership) ||
         HasOnNamed(asker, ObjectKind::kWarehouse, query.facts.warehouse, query, "OPERATE");
}

}  // namespace firn
