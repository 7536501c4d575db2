#pragma once

#include <string>
#include <vector>

#include "warehouse/worker.h"

namespace firn {

/// Runs `plan` on the workers at `addresses`, by rank, and watches them until it ends. Throws
/// errors::kWorkerLost if one stops answering; whatever the failure, the others are told to stop.
QueryResult Coordinate(const PhysicalPlan& plan, const std::vector<std::string>& addresses, Network& network,
                       QueryControl& control);

}  // namespace firn
