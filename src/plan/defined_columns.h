#pragma once

#include "base/function_ref.h"
#include "plan/plan_node.h"

namespace firn {

/// Visits each column that `node` itself defines, not those that it passes on from its inputs.
void ForEachDefinedColumn(PlanNode& node, FunctionRef<void(Column&)> visit);
void ForEachDefinedColumn(const PlanNode& node, FunctionRef<void(const Column&)> visit);

/// Whether `node` passes on the columns of its `index`th input.
bool OffersInput(const PlanNode& node, size_t index);

}  // namespace firn
