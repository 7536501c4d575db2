#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/plan_node.h"

namespace firn {

/// Reads rows in the form of results/stored_chunk.h, in order: an earlier result, or what a table function of
/// Cloud Services gave. It stands in a fragment of the first worker.
struct ResultScanNode : PlanNodeOf<PlanKind::kResultScan> {
  std::string source;           ///< For people only.
  std::vector<Column> columns;  ///< One for each stored column.
  uint64_t rows = 0;
  std::string first_chunk;          ///< Its bytes, under the empty key.
  std::vector<std::string> chunks;  ///< The keys of the others.
  FIRN_FIELDS(source, columns, rows, first_chunk, chunks)
};

}  // namespace firn
