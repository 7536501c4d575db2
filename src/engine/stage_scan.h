#pragma once

#include "engine/operator.h"

namespace firn {

struct StageScanNode;

/// Reads this worker's share of the node's files, a piece to a morsel, and reports on each in the outcome.
void RunStageScan(const StageScanNode& node, const Layout& wanted, Consumer& out, Execution& execution);

}  // namespace firn
