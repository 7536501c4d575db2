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

struct AccountEntry {
  AccountId id = 0;
  std::string name;
  FIRN_FIELDS(id, name)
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

/// Throws errors::kObjectExists if `name` is taken.
AccountId CreateAccount(Metastore& store, std::string_view name);

}  // namespace firn
