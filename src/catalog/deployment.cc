#include "catalog/deployment.h"

#include <fmt/format.h>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "catalog/records.h"

namespace firn {
namespace {

std::string DeploymentKey() { return Keys(0).Of(KeySpace::kDeployment); }

}  // namespace

DeploymentRecord OpenDeployment(Metastore& store, std::string_view first_account) {
  std::optional<std::string> record = store.Get(DeploymentKey());
  if (!record) {
    store.Write(Durability::kSynced, [&](KeyValueWriter& writer) {
      record = writer.Get(DeploymentKey());
      if (record) return;
      record =
          EncodeRecord(DeploymentRecord{Uuid::Random(), {{kFirstAccountId, std::string(first_account)}}});
      writer.Put(DeploymentKey(), *record);
    });
  }
  return DecodeRecord<DeploymentRecord>(*record);
}

AccountId CreateAccount(Metastore& store, AccountEntry entry) {
  store.Write(Durability::kSynced, [&](KeyValueWriter& writer) {
    auto deployment = DecodeIfAny<DeploymentRecord>(writer.Get(DeploymentKey()));
    FIRN_CHECK(deployment.has_value());
    for (const AccountEntry& account : deployment->accounts) {
      if (EqualsIgnoringCase(account.name, entry.name)) {
        throw Error(errors::kObjectExists, fmt::format("Object '{}' already exists.", entry.name));
      }
    }
    entry.id = deployment->accounts.back().id + 1;
    deployment->accounts.push_back(entry);
    writer.Put(DeploymentKey(), EncodeRecord(*deployment));
  });
  return entry.id;
}

}  // namespace firn
