#pragma once

#include "plan/plan.h"

namespace firn {

/// Whether it generates rows or reads a stage: work for a warehouse, even if it touches no table.
bool MakesRows(const LogicalPlan& plan);

/// Whether its operators are expected to handle so few rows that it will end in a moment.
bool IsShort(const PhysicalPlan& plan);

}  // namespace firn
