#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan_node.h"

namespace firn {

/// Gives the rows of its first input, the anchor. Then it runs its second, the step, on the rows that it gave
/// last, again and again until that gives none. Offers `columns` only.
///
/// The step runs whole on the worker that runs this, so it holds no exchange.
struct RecursionNode : PlanNodeOf<PlanKind::kRecursion> {
  uint32_t working_table = 0;  ///< Differs from that of any recursion within or around this one.
  std::vector<Column> columns;
  /// For each of `columns`, its value over that input.
  std::vector<ExprPtr> anchor;
  std::vector<ExprPtr> step;
  FIRN_FIELDS(working_table, columns, anchor, step)
};

/// In the step of a recursion: the rows that it gave last, with a column for each of its own.
struct WorkingTableNode : PlanNodeOf<PlanKind::kWorkingTable> {
  uint32_t working_table = 0;
  std::vector<Column> columns;
  FIRN_FIELDS(working_table, columns)
};

/// Whether `tree` reads the working table of a recursion around it, and so cannot be computed just once.
bool ReadsWorkingTable(const PlanNode& tree);

}  // namespace firn
