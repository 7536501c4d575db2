#include "compiler/optimizer/expr_facts.h"

#include <algorithm>

#include "expr/scalar_function.h"

namespace firn::optimizer {
namespace {

bool DividesByConstant(const Expr& call) {
  if (call.function->name != "/" && call.function->name != "%") return false;
  const Expr& divisor = *call.args[1];
  return divisor.is_constant() && (divisor.value.integer() != 0 || divisor.value.real() != 0);
}

bool PropagatesNulls(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kCall:
      return expr.function->null_in_null_out();
    case ExprKind::kCompare:
      return expr.op != CompareOp::kSame && expr.op != CompareOp::kDistinct;
    case ExprKind::kNot:
    case ExprKind::kIn:
      return true;
    default:
      return false;
  }
}

}  // namespace

bool ExprSet::Insert(const ExprPtr& expr) {
  if (Contains(*expr)) return false;
  exprs_.emplace(expr->hash, expr);
  return true;
}

bool ExprSet::Contains(const Expr& expr) const {
  const auto [first, last] = exprs_.equal_range(expr.hash);
  return std::any_of(first, last, [&](const auto& entry) { return SameExpr(*entry.second, expr); });
}

bool MayFail(const Expr& expr) {
  if (expr.kind == ExprKind::kCall && expr.function->can_fail && !DividesByConstant(expr)) return true;
  return std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return MayFail(*arg); });
}

bool UsesAny(const Expr& expr, const ColumnSet& columns) {
  if (expr.is_column()) return columns.contains(expr.column);
  return std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return UsesAny(*arg, columns); });
}

bool UsesOnly(const Expr& expr, const ColumnSet& columns) {
  if (expr.is_column()) return columns.contains(expr.column);
  return std::ranges::all_of(expr.args, [&](const ExprPtr& arg) { return UsesOnly(*arg, columns); });
}

const Expr* SoleColumn(const Expr& expr) {
  const Expr* first = nullptr;
  bool several = false;
  ForEachColumn(expr, [&](const Expr& reference) {
    if (first == nullptr) first = &reference;
    several |= first->column != reference.column;
  });
  return several ? nullptr : first;
}

size_t ExprSize(const Expr& expr) {
  size_t size = 1;
  for (const ExprPtr& arg : expr.args) size += ExprSize(*arg);
  return size;
}

void AddStrictColumns(const Expr& expr, ColumnSet& columns) {
  if (expr.is_column()) columns.insert(expr.column);
  if (!PropagatesNulls(expr)) return;
  for (const ExprPtr& arg : expr.args) AddStrictColumns(*arg, columns);
}

void AddNullRejected(const Expr& predicate, ColumnSet& columns) {
  if (predicate.kind == ExprKind::kAnd) {
    for (const ExprPtr& term : predicate.args) AddNullRejected(*term, columns);
  } else if (predicate.kind == ExprKind::kOr) {
    ColumnSet common;
    AddNullRejected(*predicate.args[0], common);
    for (size_t i = 1; i < predicate.args.size() && !common.empty(); ++i) {
      ColumnSet rejected;
      AddNullRejected(*predicate.args[i], rejected);
      std::erase_if(common, [&](ColumnId column) { return !rejected.contains(column); });
    }
    columns.merge(common);
  } else if (predicate.kind == ExprKind::kNot && predicate.args[0]->kind == ExprKind::kIsNull) {
    AddStrictColumns(*predicate.args[0]->args[0], columns);
  } else {
    AddStrictColumns(predicate, columns);
  }
}

ExprPtr WithoutRetype(const ExprPtr& expr) {
  const bool is_retype = expr->kind == ExprKind::kCall && expr->function->name == "retype" &&
                         expr->args[0]->type.id == expr->type.id;
  return is_retype ? WithoutRetype(expr->args[0]) : expr;
}

bool IsColumnEquality(const Expr& predicate) {
  return predicate.kind == ExprKind::kCompare && predicate.op == CompareOp::kEqual &&
         predicate.args[0]->is_column() && predicate.args[1]->is_column();
}

std::optional<Equality> SplitEquality(const Expr& predicate, const ColumnSet& columns) {
  if (predicate.kind != ExprKind::kCompare || IsVolatile(predicate)) return std::nullopt;
  if (predicate.op != CompareOp::kEqual && predicate.op != CompareOp::kSame) return std::nullopt;
  for (const size_t side : {1, 0}) {
    const ExprPtr& inside = predicate.args[side];
    const ExprPtr& outside = predicate.args[1 - side];
    if (UsesAny(*inside, columns) && UsesOnly(*inside, columns) && !UsesAny(*outside, columns)) {
      return Equality{outside, inside, predicate.op == CompareOp::kSame};
    }
  }
  return std::nullopt;
}

ExprPtr ReplaceColumns(const ExprPtr& expr, const ColumnMap& replacements) {
  return Substitute(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is_column()) return nullptr;
    const auto found = replacements.find(part->column);
    return found == replacements.end() ? part : found->second;
  });
}

Predicates Normalized(const Predicates& predicates) {
  Predicates harmless;
  Predicates failing;
  ExprSet seen;
  for (const ExprPtr& predicate : predicates) {
    for (ExprPtr& term : Conjuncts(predicate)) {
      if (!seen.Insert(term) && !IsVolatile(*term)) continue;
      (MayFail(*term) ? failing : harmless).push_back(std::move(term));
    }
  }
  harmless.insert(harmless.end(), failing.begin(), failing.end());
  return harmless;
}

}  // namespace firn::optimizer
