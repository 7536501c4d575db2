#pragma once

#include <memory>
#include <string>

#include "services/warehouses/cluster_options.h"
#include "services/warehouses/provider.h"

namespace firn {

/// Workers as the pods of one StatefulSet for each warehouse, made from a PodTemplate whose first container
/// is the worker and whose first port is the worker's. A pod's ordinal is its rank.
std::unique_ptr<WorkerProvider> OpenKubernetesProvider(const KubernetesOptions& options,
                                                       const std::string& account);

}  // namespace firn
