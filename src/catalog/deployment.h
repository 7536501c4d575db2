#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "base/uuid.h"
#include "catalog/metastore/metastore.h"

namespace firn {

/// Counts from 1.
using AccountId = uint64_t;

inline constexpr AccountId kFirstAccountId = 1;

struct AccountEntry {
  AccountId id = 0;
  std::string name;
  // The rest is what CREATE ACCOUNT said, and is empty for the first account.
  int64_t created = 0;
  std::string edition;
  std::string comment;
  /// Its first user, an encoded Object, from which whoever first opens the account sets it up.
  std::string founder;
  FIRN_FIELDS(id, name, created, edition, comment, founder)
};

/// What a metastore holds outside any account.
struct DeploymentRecord {
  Uuid id;                             ///< Fixed at creation. The object store's marker must match it.
  std::vector<AccountEntry> accounts;  ///< Oldest first; never empty.
  FIRN_FIELDS(id, accounts)
};

/// Reads `store`, or sets up an empty one with the account `first_account`. A store of a newer format is
/// refused untouched, with errors::kConfiguration.
DeploymentRecord OpenDeployment(Metastore& store, std::string_view first_account);

/// Adds `entry` under a new id. Throws errors::kObjectExists if its name is taken.
AccountId CreateAccount(Metastore& store, AccountEntry entry);

}  // namespace firn
