#pragma once

#include <cstddef>
#include <span>

#include "base/cancellation.h"
#include "catalog/table_version.h"
#include "expr/settings.h"
#include "plan/plan.h"

namespace firn {

struct OptimizerOptions {
  /// How many workers will run the plan.
  size_t workers = 1;
  /// If false, only what the engine cannot do without is done, and the answers are the same.
  bool optional_rules = true;
  const Cancellation* cancellation = nullptr;
};

/// Plans a bound query. `tables` is indexed by ScanNode::table. The last fragment's output matches
/// `plan.output` in order and types, and every node has an id of its own, counted from 1.
/// Call it from a base/thread.h Thread: deep plans need the stack.
PhysicalPlan Optimize(LogicalPlan plan, std::span<const TableVersionPtr> tables, const Settings& settings,
                      const OptimizerOptions& options);

}  // namespace firn
