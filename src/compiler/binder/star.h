#pragma once

#include <vector>

#include "compiler/binder/expression_binder.h"

namespace firn::binder {

/// The columns that a star stands for, after its ILIKE, EXCLUDE, REPLACE and RENAME. There may be none.
std::vector<NamedValue> ExpandStar(const ast::Star& star, ExpressionBinder& binder);

}  // namespace firn::binder
