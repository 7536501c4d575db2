#include "services/login.h"

#include <fmt/format.h>

#include <utility>

#include "base/ascii.h"
#include "base/serial.h"
#include "services/account.h"
#include "services/authorization.h"
#include "services/deployment.h"

namespace firn {
namespace {

/// The object that a connection setting names. Unlike SQL, a setting needs no quotes around odd characters.
ObjectPtr FindTyped(const Snapshot& snapshot, ObjectId parent, ObjectKind kind, std::string_view typed) {
  if (typed.size() < 2 || !typed.starts_with('"') || !typed.ends_with('"')) {
    ObjectPtr folded = snapshot.Find(parent, kind, AsciiUpper(typed));
    return folded != nullptr ? folded : snapshot.Find(parent, kind, typed);
  }
  std::string name;
  for (size_t i = 1; i + 1 < typed.size(); i += typed[i] == '"' ? 2 : 1) name += typed[i];
  return snapshot.Find(parent, kind, name);
}

std::string_view OrDefault(std::string_view asked, const Object& user, std::string_view property) {
  const auto found = user.properties.find(property);
  return !asked.empty() || found == user.properties.end() ? asked : std::string_view(found->second);
}

/// Random, so that no session can take over the temporary objects of one from before a restart.
uint64_t NewSessionId() {
  constexpr uint64_t kTopBit = uint64_t{1} << 52;
  return kTopBit | (Uuid::Random().low & (kTopBit - 1));
}

}  // namespace

ObjectPtr CheckPassword(const Snapshot& snapshot, PasswordChecker& checker, std::string_view login_name,
                        std::string_view password) {
  ObjectPtr user = FindTyped(snapshot, kAccountObject, ObjectKind::kUser, login_name);
  const UserDetails details = user == nullptr ? UserDetails() : Deserialize<UserDetails>(user->details);
  if (!checker.Matches(details.password_hash, password)) {
    throw Error(errors::kLoginRefused, "Incorrect username or password was specified.");
  }
  return user;
}

std::shared_ptr<Session> StartSession(const Snapshot& snapshot, const Object& user,
                                      const SessionOptions& options) {
  const std::string_view role_name = OrDefault(options.role, user, "DEFAULT_ROLE");
  const ObjectPtr role = FindTyped(snapshot, kAccountObject, ObjectKind::kRole, role_name);
  if (role == nullptr || !HoldsRole(user, *role)) {
    throw Error(errors::kRoleRefused,
                fmt::format("Role '{}' specified in the connect string does not exist or not authorized.",
                            role_name));
  }
  const auto find_usable = [&](ObjectId parent, ObjectKind kind, std::string_view typed) {
    ObjectPtr object = FindTyped(snapshot, parent, kind, typed);
    return object != nullptr && MaySee(*role, *object) ? object : nullptr;
  };

  SessionState state{.role = role->name};
  if (const ObjectPtr warehouse = find_usable(kAccountObject, ObjectKind::kWarehouse,
                                              OrDefault(options.warehouse, user, "DEFAULT_WAREHOUSE"))) {
    state.warehouse = warehouse->name;
  }
  if (const ObjectPtr database = find_usable(kAccountObject, ObjectKind::kDatabase, options.database)) {
    state.database = database->name;
    const std::string_view schema_name = options.schema.empty() ? kPublicSchema : options.schema;
    if (const ObjectPtr schema = find_usable(database->id, ObjectKind::kSchema, schema_name)) {
      state.schema = schema->name;
    }
  }
  state.parameters.SetFromClient(options.parameters);
  return std::make_shared<Session>(NewSessionId(), user.name, options.client, std::move(state));
}

}  // namespace firn
