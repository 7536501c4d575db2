#pragma once

#include <string>

#include "base/error.h"
#include "catalog/object.h"

/// What a table's record says of its clustering.
namespace firn {

/// Whether upkeep keeps `table` in the order of its clustering keys.
bool IsReclustered(const Object& table);
void SuspendReclustering(Object& table, bool suspended);

/// As SHOW TABLES gives them: "LINEAR(a, b)", or nothing if there are none.
std::string DescribeClusterKeys(const std::vector<std::string>& keys);
Error NotClustered(const Object& table);

}  // namespace firn
