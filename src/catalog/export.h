#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "catalog/deployment.h"
#include "catalog/table_version.h"

/// A whole metastore as a stream of records, for a backup.
namespace firn {

/// None if the metastore is empty. Throws errors::kConfiguration if it is of a newer format.
std::optional<DeploymentRecord> FindDeployment(KeyValueReader& reader);

/// Visits all of the account's records but those about running servers: leases, locks, open transactions,
/// and the RecordStores named in `left_out`. Returns the files that those records may need.
std::vector<FileRef> ExportAccount(KeyValueReader& reader, AccountId account,
                                   std::span<const std::string_view> left_out,
                                   FunctionRef<void(const KeyValue&)> visit);

/// Makes an empty metastore hold `deployment`. Its accounts' records go in by Put, in the same transaction.
void ImportDeployment(KeyValueWriter& writer, const DeploymentRecord& deployment);

}  // namespace firn
