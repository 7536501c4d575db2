#include "compiler/binder/subquery_guards.h"

#include <algorithm>
#include <utility>

#include "compiler/optimizer/plan_facts.h"
#include "plan/relational.h"
#include "plan/sources.h"

namespace firn::binder {
namespace {

/// Whether an expression of `plan`, or a scalar subquery within it, can raise an error.
bool PlanMayFail(const PlanNode& plan) {
  if (plan.Is<JoinNode>() && plan.As<JoinNode>().type == JoinType::kSingle &&
      !optimizer::IsUniqueOn(plan.input(1), {})) {
    return true;
  }
  return optimizer::AnyExpr(plan, optimizer::MayFail) ||
         std::ranges::any_of(plan.inputs, [](const PlanPtr& input) { return PlanMayFail(*input); });
}

ExprPtr NullUnless(const ExprPtr& guard, const ExprPtr& value) {
  return MakeCase({guard, value, MakeNull(value->type)}, value->type);
}

/// Leaves `plan` nothing to fail on unless `guard` holds: no rows, but for those of aggregates over none.
void Starve(PlanPtr& plan, const ExprPtr& guard) {
  if (plan->inputs.empty() || plan->kind == PlanKind::kRecursion) {
    plan = Filter(std::move(plan), {guard});
    return;
  }
  for (PlanPtr& input : plan->inputs) Starve(input, guard);
  if (!plan->Is<ProjectNode>()) return;
  for (auto& [column, value] : plan->As<ProjectNode>().assignments) {
    if (optimizer::MayFail(*value)) value = NullUnless(guard, value);
  }
}

/// TRUE where a CASE or COALESCE evaluates its `index`th argument, and FALSE elsewhere.
ExprPtr ComesTo(const Expr& choice, size_t index) {
  const bool is_case = choice.kind == ExprKind::kCase;
  std::vector<ExprPtr> branches;
  for (size_t i = 0; i < index; i += is_case ? 2 : 1) {
    branches.push_back(is_case ? choice.args[i] : MakeNot(MakeIsNull(choice.args[i])));
    branches.push_back(MakeBoolean(is_case && i + 1 == index));
  }
  branches.push_back(MakeBoolean(!is_case || index % 2 == 0));
  return MakeCase(std::move(branches), Type::Boolean());
}

class GuardFinder {
 public:
  explicit GuardFinder(optimizer::ColumnSet subqueries) : subqueries_(std::move(subqueries)) {}

  /// `guard` says where `expr` is evaluated; null is everywhere.
  void Visit(const Expr& expr, const ExprPtr& guard) {
    if (expr.is_column() && subqueries_.contains(expr.column)) uses_.emplace_back(expr.column, guard);
    const bool is_choice = expr.kind == ExprKind::kCase || expr.kind == ExprKind::kCoalesce;
    for (size_t i = 0; i < expr.args.size(); ++i) {
      if (!is_choice || i == 0) {
        Visit(*expr.args[i], guard);
      } else if (optimizer::UsesAny(*expr.args[i], subqueries_)) {
        const ExprPtr own = ComesTo(expr, i);
        Visit(*expr.args[i], guard ? NullUnless(guard, own) : own);
      }
    }
  }

  const std::vector<std::pair<ColumnId, ExprPtr>>& uses() const { return uses_; }

 private:
  optimizer::ColumnSet subqueries_;
  std::vector<std::pair<ColumnId, ExprPtr>> uses_;
};

bool NeedsGuard(const JoinNode& join) {
  return PlanMayFail(join.input()) ||
         (join.type == JoinType::kSingle && !optimizer::IsUniqueOn(join.input(), {}));
}

}  // namespace

void GuardSubqueries(const ExprPtr& value, std::span<const ColumnId> subqueries, PendingColumns& pending) {
  optimizer::ColumnSet fallible;
  for (const ColumnId column : subqueries) {
    if (NeedsGuard(pending.Find(column)->node->As<JoinNode>())) fallible.insert(column);
  }
  if (fallible.empty()) return;
  GuardFinder finder(std::move(fallible));
  finder.Visit(*value, nullptr);

  // A subquery that is read under two different guards gets none.
  std::unordered_map<const PlanNode*, ExprPtr> guards;
  for (const auto& [column, guard] : finder.uses()) {
    ExprPtr& known = guards.try_emplace(pending.Find(column)->node.get(), guard).first->second;
    if (known != guard) known = nullptr;
  }
  for (const auto& [column, unused] : finder.uses()) {
    auto& join = pending.Find(column)->node->As<JoinNode>();
    const ExprPtr condition = std::exchange(guards[&join], nullptr);
    if (!condition || IsVolatile(*condition)) continue;
    const ExprPtr guard = pending.Name(condition, pending.Find(column)->position);
    pending.Find(column)->inputs.push_back(guard);
    if (PlanMayFail(join.input())) {
      Starve(join.inputs[0], guard);
      join.dependent = true;
    }
    if (join.type == JoinType::kSingle) join.conditions.push_back(guard);
  }
}

}  // namespace firn::binder
