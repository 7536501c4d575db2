#pragma once

#include <vector>

#include "compiler/binder/expression_binder.h"

/// A subquery in an expression becomes a pending join, and the expression reads a column of that.
namespace firn::binder {

/// A scalar subquery, or EXISTS.
ExprPtr BindSubquery(const ast::Subquery& node, ExpressionBinder& binder);
/// IN, ANY and ALL.
ExprPtr BindQuantified(const ast::Quantified& node, ExpressionBinder& binder);
/// The values of a query of at most one row.
std::vector<ExprPtr> BindRowSubquery(const ast::Query& query, ExpressionBinder& binder);

}  // namespace firn::binder
