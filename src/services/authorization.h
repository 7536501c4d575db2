#pragma once

#include <string>
#include <string_view>

#include "catalog/object.h"
#include "catalog/snapshot.h"

/// Who may do what. A role has every privilege on what it owns, and those granted to it on the rest.
/// ACCOUNTADMIN stands for the owner of what the system made.
namespace firn {

/// A privilege that a statement needs.
struct Access {
  ObjectPtr object;
  std::string privilege;  ///< Such as "SELECT", "CREATE TABLE" or "OWNERSHIP"; empty for any at all.
  /// The role that must have it, if not the session's: a view reads with its owner's rights.
  ObjectPtr role;
};

/// Throws errors::kInsufficientPrivileges unless the role has the privilege, and USAGE on the schema and
/// database that hold the object.
void CheckAccess(const Snapshot& snapshot, const Object& session_role, const Access& access);

/// Whether `role` has any privilege on `object`, and so is shown it in listings.
bool MaySee(const Object& role, const Object& object);

/// Whether `user` may make `role` the current one.
bool HoldsRole(const Object& user, const Object& role);

}  // namespace firn
