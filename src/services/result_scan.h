#pragma once

#include <string_view>

#include "compiler/binder/inputs.h"
#include "services/query_registry.h"

namespace firn {

/// TABLE(RESULT_SCAN(query_id)): the rows of one of `user`'s recent results. They become literals of the
/// plan, so a large result is refused.
ExternalTable ScanResult(const QueryRegistry& queries, std::string_view user, std::string_view query_id,
                         LogicalPlan& plan);

}  // namespace firn
