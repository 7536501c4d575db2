#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "expr/aggregate.h"
#include "plan/plan_node.h"

namespace firn {

struct WindowFunction {
  Column column;
  /// An aggregate's accumulator, or a function such as ROW_NUMBER, RANK or DENSE_RANK.
  AggregateCall call;
  FIRN_FIELDS(column, call)
};

/// Offers its input's columns and `functions`, which share one partitioning and order.
struct WindowNode : PlanNodeOf<PlanKind::kWindow> {
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::vector<WindowFunction> functions;
  FIRN_FIELDS(partition_by, order_by, functions)
};

}  // namespace firn
