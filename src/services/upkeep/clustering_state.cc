#include "services/upkeep/clustering_state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace firn {
namespace {

constexpr ErrorKind kNotClustered{5, "XX000"};
constexpr char kSuspended[] = "RECLUSTER_SUSPENDED";

}  // namespace

bool IsReclustered(const Object& table) {
  return !table.table.cluster_keys.empty() && !table.properties.contains(kSuspended);
}

void SuspendReclustering(Object& table, bool suspended) {
  if (suspended) {
    table.properties[kSuspended] = "true";
  } else {
    table.properties.erase(kSuspended);
  }
}

std::string DescribeClusterKeys(const std::vector<std::string>& keys) {
  return keys.empty() ? "" : fmt::format("LINEAR({})", fmt::join(keys, ", "));
}

Error NotClustered(const Object& table) {
  return {kNotClustered, fmt::format("Invalid clustering keys or table {} is not clustered", table.name)};
}

}  // namespace firn
