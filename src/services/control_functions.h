#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "services/statement_context.h"

namespace firn {

/// What a query does besides giving rows, once it has been authorized and has run.
using QueryEffects = std::vector<std::function<void()>>;

/// The value of SYSTEM$CANCEL_QUERY, SYSTEM$CANCEL_ALL_QUERIES or SYSTEM$WAIT; null for another `name`. What
/// the function does is added to `effects`, which `context` must outlive.
ExprPtr BindControlFunction(const StatementContext& context, const std::string& name,
                            std::span<const ExprPtr> args, QueryEffects& effects);

}  // namespace firn
