#pragma once

#include <span>
#include <vector>

#include "compiler/binder/expression_binder.h"

/// The expressions that have syntax of their own. Their typing is left to expr/typing.h.
namespace firn::binder {

ExprPtr AddInterval(ExprPtr time, const ast::Interval& interval, bool subtract, ExpressionBinder& binder);
ExprPtr BindOperator(const ast::Operator& node, ExpressionBinder& binder);
ExprPtr BindComparison(const ast::Comparison& node, ExpressionBinder& binder);
ExprPtr BindLogical(const ast::Logical& node, ExpressionBinder& binder);
ExprPtr BindBetween(const ast::Between& node, ExpressionBinder& binder);
ExprPtr BindInList(const ast::InList& node, ExpressionBinder& binder);
ExprPtr BindLike(const ast::Like& node, ExpressionBinder& binder);
ExprPtr BindCase(const ast::Case& node, ExpressionBinder& binder);
ExprPtr BindCollate(const ast::Collate& node, ExpressionBinder& binder);
ExprPtr BindCast(const ast::Cast& node, ExpressionBinder& binder);

/// The values of `(a, b)` or of a subquery of one row, or else the one value of `expr`.
std::vector<ExprPtr> BindRow(const ast::Expr& expr, ExpressionBinder& binder);
/// Rows are equal if all their values are, and are ordered by the first values that differ.
ExprPtr CompareRows(CompareOp op, std::span<const ExprPtr> left, std::span<const ExprPtr> right,
                    const Settings& settings);
CompareOp ToCompareOp(ast::Comparator op);

}  // namespace firn::binder
