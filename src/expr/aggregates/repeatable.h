#pragma once

#include "expr/aggregate.h"

namespace firn {

struct AggregateRegistry;

/// A form of `call` that gives the same result for the same rows, in whatever order they come.
AggregateCall Repeatable(AggregateCall call);

/// Adds the accumulators that those use. Requires: all others are there.
void AddRepeatable(AggregateRegistry& registry);

}  // namespace firn
