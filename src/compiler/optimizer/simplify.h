#pragma once

#include "expr/expr.h"
#include "expr/settings.h"

namespace firn::optimizer {

/// An expression of the same type and values, with constants folded, NOT moved inwards, constants to the
/// right of comparisons and common factors outside ORs. A constant that raises an error is left to do so if
/// it runs.
ExprPtr Simplify(const ExprPtr& expr, const Settings& settings);

}  // namespace firn::optimizer
