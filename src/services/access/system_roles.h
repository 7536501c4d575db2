#pragma once

#include <cstdint>

#include "catalog/snapshot.h"
#include "catalog/transaction.h"

/// The roles that every account starts with, and that nobody can drop.
namespace firn {

/// Makes them, with `admin` as the user who holds ACCOUNTADMIN, and returns that role. Only the deployment's
/// first account has ORGADMIN.
ObjectId CreateSystemRoles(Transaction& transaction, ObjectId admin, bool is_first_account, int64_t now);

bool IsSystemRole(const Object& object);
/// Whether a system role was given `grant` on `object` when the account was made.
bool IsSystemGrant(const Snapshot& snapshot, const Object& object, const Grant& grant);

/// The enabled users who were granted ACCOUNTADMIN directly, the oldest grant first.
std::vector<ObjectPtr> Administrators(const Snapshot& snapshot);
/// Throws if the account would be left with none of them but `user`, who is about to stop being one.
void CheckOtherAdministratorRemains(const Snapshot& snapshot, const Object& user);

}  // namespace firn
