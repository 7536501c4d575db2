#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "services/warehouses/provider.h"
#include "services/warehouses/worker_node.h"
#include "warehouse/warehouse.h"

namespace firn {

/// Workers as child processes. `machine.resources` is what there is to share out: each warehouse divides the
/// threads among its workers, and all children take equal shares of the memory with `own`, the server's own
/// worker, which must outlive the provider.
std::unique_ptr<WorkerProvider> OpenLocalProvider(WorkerSetup machine, std::optional<size_t> most_children,
                                                  Warehouse& own);

}  // namespace firn
