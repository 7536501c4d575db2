#include "compiler/optimizer/implied_predicates.h"

#include <algorithm>
#include <utility>

namespace firn::optimizer {
namespace {

/// Whether it only compares machine values, and so cannot tell equal columns of different types apart.
bool OnlyCompares(const Expr& expr) {
  if (expr.kind == ExprKind::kCall || expr.kind == ExprKind::kCase || expr.kind == ExprKind::kCoalesce)
    return false;
  return std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return OnlyCompares(*arg); });
}

}  // namespace

size_t EquivalenceClasses::IndexOf(const ExprPtr& column) {
  const auto [entry, is_new] = indexes_.try_emplace(column->column, classes_.size());
  if (is_new) classes_.push_back({column});
  return entry->second;
}

void EquivalenceClasses::Add(const Expr& equality) {
  size_t into = IndexOf(equality.args[0]);
  size_t from = IndexOf(equality.args[1]);
  if (into == from) return;
  if (classes_[into].size() < classes_[from].size()) std::swap(into, from);
  for (ExprPtr& member : std::exchange(classes_[from], {})) {
    indexes_[member->column] = into;
    classes_[into].push_back(std::move(member));
  }
}

const std::vector<ExprPtr>* EquivalenceClasses::Find(ColumnId column) const {
  const auto found = indexes_.find(column);
  return found == indexes_.end() ? nullptr : &classes_[found->second];
}

Predicates ImpliedByEqualities(const Predicates& predicates) {
  EquivalenceClasses equal;
  for (const ExprPtr& predicate : predicates) {
    if (IsColumnEquality(*predicate)) equal.Add(*predicate);
  }
  Predicates implied;
  ExprSet seen;
  for (const ExprPtr& predicate : predicates) {
    const Expr* column = SoleColumn(*predicate);
    const std::vector<ExprPtr>* members = column == nullptr ? nullptr : equal.Find(column->column);
    if (members == nullptr || !IsMovable(*predicate) || !seen.Insert(predicate)) continue;
    for (const ExprPtr& member : *members) {
      // Functions can tell the two zeros of FLOAT apart.
      const bool is_alike = member->type == column->type && member->type.id != TypeId::kFloat;
      if (!is_alike && (member->type.id != column->type.id || !OnlyCompares(*predicate))) continue;
      ExprPtr copy = ReplaceColumns(predicate, {{column->column, member}});
      if (seen.Insert(copy)) implied.push_back(std::move(copy));
    }
  }
  return implied;
}

ExprPtr ImpliedByOr(const Expr& predicate, FunctionRef<bool(const Expr&)> is_wanted) {
  if (is_wanted(predicate) && IsMovable(predicate)) return std::make_shared<const Expr>(predicate);
  if (predicate.kind != ExprKind::kOr && predicate.kind != ExprKind::kAnd) return nullptr;
  std::vector<ExprPtr> parts;
  for (const ExprPtr& term : predicate.args) {
    ExprPtr part = ImpliedByOr(*term, is_wanted);
    if (part) {
      parts.push_back(std::move(part));
    } else if (predicate.kind == ExprKind::kOr) {
      return nullptr;
    }
  }
  return parts.empty() ? nullptr : WithArgs(predicate, std::move(parts));
}

}  // namespace firn::optimizer
