#pragma once

#include <optional>
#include <string>

#include "compiler/binder/binder.h"
#include "services/statement_context.h"

namespace firn {

/// A digest that two queries share only if they must give the same rows: of the text, the bound plan with
/// its variables and bind values, the version of each table, and the session's parameters. None if the
/// query's result may neither be reused nor be taken from an earlier one.
std::optional<std::string> ReuseKey(const StatementContext& context, const BoundQuery& query);

}  // namespace firn
