#pragma once

#include <string>

#include "plan/plan_node.h"

namespace firn {

/// Gives each row of its input once for each element or member of `source`. Offers the input's columns and
/// the six of Snowflake's FLATTEN.
struct FlattenNode : PlanNodeOf<PlanKind::kFlatten> {
  ExprPtr source;
  std::string source_path;  ///< What every `path` starts with.
  bool outer = false;       ///< A row that would give none gives one.
  bool recursive = false;
  bool opens_objects = true;
  bool opens_arrays = true;

  Column seq;  ///< Different for each input row, on all workers.
  Column key;
  Column path;
  Column index;
  Column value;
  Column container;  ///< THIS
  FIRN_FIELDS(source, source_path, outer, recursive, opens_objects, opens_arrays, seq, key, path, index,
              value, container)
};

}  // namespace firn
