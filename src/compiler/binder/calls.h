#pragma once

#include "compiler/binder/expression_binder.h"

namespace firn::binder {

/// A call of a scalar function, an aggregate, or a function that tells of the session or the row.
ExprPtr BindCall(const ast::Call& call, ExpressionBinder& binder);

/// An aggregate call, with the arguments as `binder` binds them.
AggregateRequest BindAggregateRequest(const ast::Call& call, ExpressionBinder& binder);

}  // namespace firn::binder
