#include "compiler/binder/operators.h"

#include <fmt/format.h>

#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/semi_structured.h"
#include "compiler/binder/subqueries.h"
#include "expr/typing.h"

namespace firn::binder {
namespace {

/// `-7` is a literal to whatever asks for a constant.
ExprPtr Negate(const ExprPtr& value, const Settings& settings) {
  if (value->is_constant() && value->type.id == TypeId::kNumber && !value->value.is_null()) {
    return MakeInteger(-value->value.integer(), value->type);
  }
  return BindFunction("-", {value}, settings);
}

/// For <, <=, > and >=: some pair decides, and all before it are equal.
ExprPtr OrderRows(CompareOp op, std::span<const ExprPtr> left, std::span<const ExprPtr> right,
                  const Settings& settings) {
  const bool less = op == CompareOp::kLess || op == CompareOp::kLessEqual;
  const CompareOp strict = less ? CompareOp::kLess : CompareOp::kGreater;
  if (left.size() == 1) return firn::BindComparison(op, left[0], right[0], settings);
  // Halves keep the tree shallow however long the rows are.
  const size_t half = left.size() / 2;
  return MakeOr({OrderRows(strict, left.first(half), right.first(half), settings),
                 MakeAnd({CompareRows(CompareOp::kEqual, left.first(half), right.first(half), settings),
                          OrderRows(op, left.subspan(half), right.subspan(half), settings)})});
}

}  // namespace

CompareOp ToCompareOp(ast::Comparator op) {
  static constexpr CompareOp kOps[] = {CompareOp::kEqual,     CompareOp::kNotEqual, CompareOp::kLess,
                                       CompareOp::kLessEqual, CompareOp::kGreater,  CompareOp::kGreaterEqual,
                                       CompareOp::kSame,      CompareOp::kDistinct};
  return kOps[static_cast<size_t>(op)];
}

ExprPtr AddInterval(ExprPtr time, const ast::Interval& interval, bool subtract, ExpressionBinder& binder) {
  binder.context().nesting().Deepen(interval.position, interval.parts.size());
  for (const ast::Interval::Part& part : interval.parts) {
    ExprPtr amount = BindNumberLiteral(part.amount);
    if (amount->type != Type::Number(amount->type.precision)) throw NotImplemented("a fractional INTERVAL");
    if (part.negative != subtract) amount = Negate(amount, binder.settings());
    time =
        BindFunction("DATEADD", {MakeText(part.unit), std::move(amount), std::move(time)}, binder.settings());
  }
  return time;
}

ExprPtr BindOperator(const ast::Operator& node, ExpressionBinder& binder) {
  const ast::Expr& first = *node.operands.front();
  const ast::Expr& last = *node.operands.back();
  const bool minus = node.symbol == "-";
  if (node.operands.size() == 1) {
    const ExprPtr operand = binder.Bind(first);
    return minus ? Negate(operand, binder.settings())
                 : BindFunction(node.symbol, {operand}, binder.settings());
  }
  if (last.Is<ast::Interval>() && (minus || node.symbol == "+")) {
    return AddInterval(binder.Bind(first), last.As<ast::Interval>(), minus, binder);
  }
  if (first.Is<ast::Interval>() && node.symbol == "+") {
    return AddInterval(binder.Bind(last), first.As<ast::Interval>(), false, binder);
  }
  return BindFunction(node.symbol, {binder.Bind(first), binder.Bind(last)}, binder.settings());
}

std::vector<ExprPtr> BindRow(const ast::Expr& expr, ExpressionBinder& binder) {
  if (expr.Is<ast::Subquery>() && !expr.As<ast::Subquery>().exists) {
    return BindRowSubquery(*expr.As<ast::Subquery>().query, binder);
  }
  if (!expr.Is<ast::Row>()) return {binder.Bind(expr)};
  std::vector<ExprPtr> values;
  for (const ast::ExprPtr& item : expr.As<ast::Row>().items) values.push_back(binder.BindOnce(*item));
  return values;
}

ExprPtr CompareRows(CompareOp op, std::span<const ExprPtr> left, std::span<const ExprPtr> right,
                    const Settings& settings) {
  if (left.size() != right.size()) {
    throw Error(errors::kInvalidArgumentTypes,
                fmt::format("Invalid argument types for a comparison: {} value(s) against {}", left.size(),
                            right.size()));
  }
  const bool needs_all = op == CompareOp::kEqual || op == CompareOp::kSame;
  if (!needs_all && op != CompareOp::kNotEqual && op != CompareOp::kDistinct)
    return OrderRows(op, left, right, settings);
  std::vector<ExprPtr> terms;
  terms.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i)
    terms.push_back(firn::BindComparison(op, left[i], right[i], settings));
  return needs_all ? MakeAnd(terms) : MakeOr(terms);
}

ExprPtr BindComparison(const ast::Comparison& node, ExpressionBinder& binder) {
  const std::vector<ExprPtr> left = BindRow(*node.left, binder);
  return CompareRows(ToCompareOp(node.op), left, BindRow(*node.right, binder), binder.settings());
}

ExprPtr BindLogical(const ast::Logical& node, ExpressionBinder& binder) {
  std::vector<ExprPtr> terms;
  terms.reserve(node.terms.size());
  for (const ast::ExprPtr& term : node.terms) terms.push_back(binder.BindCondition(*term));
  return node.is_and ? MakeAnd(terms) : MakeOr(terms);
}

ExprPtr BindBetween(const ast::Between& node, ExpressionBinder& binder) {
  const ExprPtr value = binder.BindOnce(*node.operand);
  return MakeAnd(
      {firn::BindComparison(CompareOp::kGreaterEqual, value, binder.Bind(*node.low), binder.settings()),
       firn::BindComparison(CompareOp::kLessEqual, value, binder.Bind(*node.high), binder.settings())});
}

ExprPtr BindInList(const ast::InList& node, ExpressionBinder& binder) {
  std::vector<ExprPtr> items;
  items.reserve(node.items.size());
  if (node.operand->Is<ast::Row>()) {
    const std::vector<ExprPtr> row = BindRow(*node.operand, binder);
    for (const ast::ExprPtr& item : node.items) {
      items.push_back(CompareRows(CompareOp::kEqual, row, BindRow(*item, binder), binder.settings()));
    }
    return MakeOr(items);
  }
  ExprPtr value = binder.BindOnce(*node.operand);
  for (const ast::ExprPtr& item : node.items) BindListItem(*item, binder, items);
  return BindIn(std::move(value), std::move(items), binder.settings());
}

ExprPtr BindLike(const ast::Like& node, ExpressionBinder& binder) {
  const ExprPtr subject =
      node.patterns.size() == 1 ? binder.Bind(*node.subject) : binder.BindOnce(*node.subject);
  const ExprPtr escape = node.escape ? binder.Bind(*node.escape) : nullptr;
  std::vector<ExprPtr> tests;
  for (const ast::ExprPtr& pattern : node.patterns) {
    std::vector<ExprPtr> args = {subject, binder.Bind(*pattern)};
    if (escape) args.push_back(escape);
    tests.push_back(BindFunction(node.function, std::move(args), binder.settings()));
  }
  return node.all ? MakeAnd(tests) : MakeOr(tests);
}

ExprPtr BindCase(const ast::Case& node, ExpressionBinder& binder) {
  const ExprPtr operand = node.operand ? binder.BindOnce(*node.operand) : nullptr;
  std::vector<ExprPtr> args;
  for (const ast::Case::Branch& branch : node.branches) {
    args.push_back(operand ? firn::BindComparison(CompareOp::kEqual, operand, binder.Bind(*branch.when),
                                                  binder.settings())
                           : binder.BindCondition(*branch.when));
    args.push_back(binder.Bind(*branch.then));
  }
  args.push_back(node.otherwise ? binder.Bind(*node.otherwise) : MakeNull());
  return firn::BindCase(std::move(args), binder.settings());
}

ExprPtr BindCollate(const ast::Collate& node, ExpressionBinder& binder) {
  return BindFunction("COLLATE", {binder.Bind(*node.operand), MakeText(node.collation)}, binder.settings());
}

ExprPtr BindCast(const ast::Cast& node, ExpressionBinder& binder) {
  ExprPtr value = binder.Bind(*node.operand);
  Type type = BindType(node.type, binder.settings());
  if (type.id == TypeId::kText) type.collation = value->type.collation;
  return firn::BindCast(std::move(value), type, node.is_try ? CastMode::kTry : CastMode::kExplicit,
                        binder.settings());
}

}  // namespace firn::binder
