#pragma once

#include <cstdint>

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "warehouse/warehouse.h"

/// Where each sequence and AUTOINCREMENT column has got to. Counters move outside transactions, so a value is
/// never given twice, whatever is rolled back.
namespace firn {

/// A name for a counter that has given no value.
uint64_t NewCounter();
Int128 NextValue(Catalog& catalog, const Sequence& sequence);
/// Gives `sequence` a counter of its own, which goes on from where the old one is.
void ForkCounter(Catalog& catalog, Sequence& sequence);

bool DrawsFromSequences(const LogicalPlan& plan);

/// Calls `run` with the values that `plan` needs reserved, and gives back those that were left. So a sequence
/// has gaps only where statements overlap. Requires: a plan that draws any runs on one worker.
QueryResult RunWithSequences(Catalog& catalog, const PhysicalPlan& plan,
                             FunctionRef<QueryResult(const PhysicalPlan&)> run);

}  // namespace firn
