#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/statistics.h"
#include "data/unload_request.h"
#include "plan/plan_node.h"

namespace firn {

struct WriteColumn {
  ExprPtr value;  ///< Of the table column's type.
  FieldId field = 0;
  std::string name;
  bool not_null = false;  ///< A NULL is errors::kNullNotAllowed.
  FIRN_FIELDS(value, field, name, not_null)
};

/// Writes its input to new, durable micro-partitions. The files are reported in the
/// query's outcome under `target`; no table has them until a commit says so.
struct TableWriteNode : PlanNodeOf<PlanKind::kTableWrite> {
  uint32_t target = 0;
  std::vector<WriteColumn> columns;
  uint64_t file_bytes = uint64_t{16} << 20;  ///< The size to aim for.
  uint64_t file_rows = UINT64_MAX;           ///< The most rows in a file; tests lower it.
  ExprPtr condition;                         ///< If set, only the rows where it is TRUE are written.
  bool forwards = false;  ///< Whether it gives all its input's rows, for another write; else it gives none.
  std::optional<UnloadRequest> unload;  ///< If set, it writes files of a stage instead: Outcome::unloaded.
  FIRN_FIELDS(target, columns, file_bytes, file_rows, condition, forwards, unload)
};

}  // namespace firn
