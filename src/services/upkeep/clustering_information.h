#pragma once

#include <span>
#include <string>

#include "services/statement_context.h"

namespace firn {

/// The value of SYSTEM$CLUSTERING_INFORMATION or SYSTEM$CLUSTERING_DEPTH; null for another `name`. It may
/// read the table's keys, and so checks the session's privileges at once.
ExprPtr ClusteringFunction(const StatementContext& context, QueryControl& control, const std::string& name,
                           std::span<const ExprPtr> args);

}  // namespace firn
