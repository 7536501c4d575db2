#pragma once

#include <vector>

#include "compiler/binder/expression_binder.h"

namespace firn::binder {

/// The arguments, in their places, of a call of a built-in scalar function that gives some by name.
std::vector<ExprPtr> BindNamedArguments(const ast::Call& call, ExpressionBinder& binder);

}  // namespace firn::binder
