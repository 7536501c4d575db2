#pragma once

#include <cstddef>

#include "plan/plan.h"

namespace firn {

/// Divides an optimized plan into fragments for `workers` workers, choosing exchanges by the nodes'
/// estimates. For one worker it makes a single fragment.
PhysicalPlan SplitIntoFragments(LogicalPlan plan, size_t workers);

}  // namespace firn
