#pragma once

#include "compiler/binder/expression_binder.h"

namespace firn::binder {

/// A step of a path, or an array or object constant.
ExprPtr BindSemiStructured(const ast::Expr& expr, ExpressionBinder& binder);

/// Appends `item` to `list`; for `** array`, each element of that constant, as the SQL type that it holds.
void BindListItem(const ast::Expr& item, ExpressionBinder& binder, std::vector<ExprPtr>& list);

/// Whether it is FILTER, TRANSFORM or REDUCE, with a lambda in its place.
bool HasLambda(const ast::Call& call);
ExprPtr BindLambdaCall(const ast::Call& call, ExpressionBinder& binder);

}  // namespace firn::binder
