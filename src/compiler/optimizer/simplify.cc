#include "compiler/optimizer/simplify.h"

#include <algorithm>

#include "compiler/optimizer/expr_facts.h"
#include "compiler/optimizer/passes.h"
#include "expr/evaluator.h"

namespace firn::optimizer {
namespace {

bool IsBoolean(const Expr& expr, bool value) {
  return expr.is_constant() && !expr.value.is_null() && expr.value.boolean() == value;
}

/// An AND or OR of simplified `terms`, without those that cannot matter.
ExprPtr Connect(ExprKind kind, const std::vector<ExprPtr>& terms) {
  const bool decisive = kind == ExprKind::kOr;
  std::vector<ExprPtr> kept;
  ExprSet seen;
  for (const ExprPtr& term : terms) {
    if (IsBoolean(*term, decisive)) return term;
    if (!IsBoolean(*term, !decisive) && (seen.Insert(term) || IsVolatile(*term))) kept.push_back(term);
  }
  return decisive ? MakeOr(kept) : MakeAnd(kept);
}

ExprPtr Negate(const ExprPtr& expr) {
  switch (expr->kind) {
    case ExprKind::kNot:
      return expr->args[0];
    case ExprKind::kCompare:
      return MakeCompare(Negated(expr->op), expr->args[0], expr->args[1]);
    case ExprKind::kAnd:
    case ExprKind::kOr: {
      std::vector<ExprPtr> terms = expr->args;
      for (ExprPtr& term : terms) term = Negate(term);
      return expr->kind == ExprKind::kAnd ? MakeOr(terms) : MakeAnd(terms);
    }
    default:
      return MakeNot(expr);
  }
}

/// (a AND b) OR (a AND c) => a AND (b OR c)
ExprPtr FactorOr(const ExprPtr& expr) {
  std::vector<ExprPtr> factors = Conjuncts(expr->args[0]);
  std::erase_if(factors, [](const ExprPtr& factor) { return !IsMovable(*factor); });
  for (size_t i = 1; i < expr->args.size() && !factors.empty(); ++i) {
    ExprSet terms;
    for (const ExprPtr& term : Conjuncts(expr->args[i])) terms.Insert(term);
    std::erase_if(factors, [&](const ExprPtr& factor) { return !terms.Contains(*factor); });
  }
  if (factors.empty()) return expr;

  ExprSet common;
  for (const ExprPtr& factor : factors) common.Insert(factor);
  std::vector<ExprPtr> branches;
  for (const ExprPtr& branch : expr->args) {
    std::vector<ExprPtr> rest = Conjuncts(branch);
    std::erase_if(rest, [&](const ExprPtr& term) { return common.Contains(*term); });
    branches.push_back(MakeAnd(rest));
  }
  factors.push_back(Connect(ExprKind::kOr, branches));
  return Connect(ExprKind::kAnd, factors);
}

/// x = 1 OR x IN (2, 3) => x IN (1, 2, 3). Null if `expr` is not of that form.
ExprPtr OrAsIn(const Expr& expr) {
  std::vector<Value> list;
  for (const ExprPtr& term : expr.args) {
    if (term->kind == ExprKind::kIn) {
      list.insert(list.end(), term->list->begin(), term->list->end());
    } else if (term->kind == ExprKind::kCompare && term->op == CompareOp::kEqual &&
               term->args[1]->is_constant()) {
      list.push_back(term->args[1]->value);
    } else {
      return nullptr;
    }
    if (!SameExpr(*term->args[0], *expr.args[0]->args[0])) return nullptr;
  }
  return IsVolatile(expr) ? nullptr : MakeIn(expr.args[0]->args[0], std::move(list));
}

ExprPtr SimplifyOr(const Expr& expr) {
  ExprPtr result = Connect(ExprKind::kOr, expr.args);
  if (result->kind != ExprKind::kOr) return result;
  if (ExprPtr in = OrAsIn(*result)) return in;
  return FactorOr(result);
}

ExprPtr SimplifyComparison(const ExprPtr& expr) {
  if (expr->args[0]->is_constant() && !expr->args[1]->is_constant()) {
    return SimplifyComparison(MakeCompare(Flipped(expr->op), expr->args[1], expr->args[0]));
  }
  if (!expr->args[1]->is_constant() || !expr->args[1]->value.is_null()) return expr;
  if (expr->op == CompareOp::kSame) return MakeIsNull(expr->args[0]);
  if (expr->op == CompareOp::kDistinct) return MakeNot(MakeIsNull(expr->args[0]));
  return MakeNull(Type::Boolean());
}

ExprPtr SimplifyCase(const ExprPtr& expr) {
  std::vector<ExprPtr> args;
  ExprPtr otherwise = expr->args.back();
  for (size_t i = 0; i + 1 < expr->args.size(); i += 2) {
    if (IsBoolean(*expr->args[i], true)) {
      otherwise = expr->args[i + 1];
      break;
    }
    if (!expr->args[i]->is_constant()) args.insert(args.end(), {expr->args[i], expr->args[i + 1]});
  }
  if (args.empty()) return otherwise->type == expr->type ? otherwise : expr;
  args.push_back(otherwise);
  return args.size() == expr->args.size() ? expr : MakeCase(std::move(args), expr->type);
}

ExprPtr Fold(const ExprPtr& expr, const Settings& settings) {
  try {
    return MakeConstant(EvaluateConstant(expr, settings), expr->type);
  } catch (const Error&) {
    return expr;
  }
}

}  // namespace

ExprPtr Simplify(const ExprPtr& expr, const Settings& settings) {
  if (expr->is_column() || expr->is_constant()) return expr;
  std::vector<ExprPtr> args = expr->args;
  const bool only_compares = expr->kind == ExprKind::kCompare || expr->kind == ExprKind::kIn;
  for (ExprPtr& arg : args) arg = Simplify(only_compares ? WithoutRetype(arg) : arg, settings);
  const bool all_constant = std::ranges::all_of(args, [](const ExprPtr& arg) { return arg->is_constant(); });
  ExprPtr node = args == expr->args ? expr : WithArgs(*expr, std::move(args));
  if (all_constant && !IsVolatile(*node)) return Fold(node, settings);

  switch (node->kind) {
    case ExprKind::kAnd:
      return Connect(ExprKind::kAnd, node->args);
    case ExprKind::kOr:
      return SimplifyOr(*node);
    case ExprKind::kNot:
      return Negate(node->args[0]);
    case ExprKind::kCompare:
      return SimplifyComparison(node);
    case ExprKind::kCase:
      return SimplifyCase(node);
    default:
      return node;
  }
}

void SimplifyExprs(Context& context) {
  context.ForEachNode([&](PlanPtr& node) {
    ForEachExpr(*node, [&](ExprPtr& expr) { expr = Simplify(expr, context.settings); });
  });
}

}  // namespace firn::optimizer
