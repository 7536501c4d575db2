#include <utility>

#include "compiler/optimizer/plan_edits.h"
#include "compiler/optimizer/plan_facts.h"
#include "compiler/optimizer/unnest.h"
#include "plan/window.h"

namespace firn::optimizer {
namespace {

/// Each Lift takes the correlated predicates out of a subplan and appends them to `lifted`, or returns false,
/// leaving the subplan unusable. Operators above a lifted predicate see more rows than they did, so they must
/// not be able to fail.
class PredicateLifter {
 public:
  PredicateLifter(const PlanNode& tree, const ColumnSet& outer, bool may_lose_row, Context& context)
      : correlation_(tree, outer),
        outer_(outer),
        may_lose_row_(may_lose_row ? &tree : nullptr),
        context_(context) {}

  bool Lift(PlanPtr& node, Predicates& lifted) {
    if (!correlation_.Reaches(*node)) return true;
    if (node->Is<JoinNode>()) return LiftFromJoin(node->As<JoinNode>(), lifted);
    if (node->inputs.size() != 1 || node->Is<UnionAllNode>()) return false;
    if (node->Is<FilterNode>()) {
      if (!Lift(node->inputs[0], lifted)) return false;
      Take(node->As<FilterNode>().predicates, lifted);
      if (node->As<FilterNode>().predicates.empty()) Bypass(node);
      return true;
    }

    std::vector<SortKey> order = OrdersOrLimits(*node) ? OrderOf(*node) : std::vector<SortKey>();
    if (!IsIndifferent(*node) || !Lift(node->inputs[0], lifted)) return false;
    if (node->Is<ProjectNode>() || node->kind == PlanKind::kFlatten) return true;
    if (node->Is<AggregateNode>()) return LiftOverAggregate(node->As<AggregateNode>(), lifted);
    if (node->Is<SortNode>() && !node->As<SortNode>().limit) {
      Bypass(node);
      return true;
    }

    std::vector<ExprPtr> keys;
    if (!Partition(lifted, [&](const ExprPtr& key) { return keys.emplace_back(key); })) return false;
    if (OrdersOrLimits(*node)) {
      LimitEachPartition(node, std::move(keys), std::move(order), context_);
      return true;
    }
    if (!node->Is<WindowNode>()) return false;
    std::vector<ExprPtr>& partition_by = node->As<WindowNode>().partition_by;
    partition_by.insert(partition_by.end(), keys.begin(), keys.end());
    return true;
  }

 private:
  /// Whether the node's own expressions are uncorrelated, and harmless on further rows.
  bool IsIndifferent(const PlanNode& node) const {
    bool indifferent = true;
    ForEachExpr(node,
                [&](const ExprPtr& expr) { indifferent &= !UsesAny(*expr, outer_) && !MayFail(*expr); });
    return indifferent;
  }

  void Take(Predicates& predicates, Predicates& lifted) const {
    Predicates staying;
    for (ExprPtr& predicate : Normalized(predicates)) {
      const bool goes = UsesAny(*predicate, outer_) || (!lifted.empty() && MayFail(*predicate));
      (goes ? lifted : staying).push_back(std::move(predicate));
    }
    predicates = std::move(staying);
  }

  bool LiftFromJoin(JoinNode& join, Predicates& lifted) {
    if (join.dependent || !IsDrivenByLeft(join.type) || !Lift(join.inputs[0], lifted)) return false;
    if (join.type != JoinType::kInner) {
      return join.type != JoinType::kSingle && !correlation_.Reaches(join.input(1)) && IsIndifferent(join);
    }
    Predicates from_right;
    if (!Lift(join.inputs[1], from_right)) return false;
    lifted.insert(lifted.end(), from_right.begin(), from_right.end());
    Take(join.conditions, lifted);
    return true;
  }

  bool LiftOverAggregate(AggregateNode& aggregate, Predicates& lifted) {
    if (!aggregate.grouping_sets.empty() || (aggregate.keys.empty() && &aggregate != may_lose_row_))
      return false;
    return Partition(lifted, [&](const ExprPtr& value) {
      for (const Assignment& key : aggregate.keys) {
        if (SameExpr(*key.value, *value)) return MakeColumn(key.column);
      }
      aggregate.keys.push_back({context_.plan.NewColumn(value->type), value});
      return MakeColumn(aggregate.keys.back().column);
    });
  }

  /// Whether `lifted` selects whole groups of rows, as `inner = outer` does. `add_key` is given each inner
  /// expression, and returns what stands for it above the operator.
  bool Partition(Predicates& lifted, FunctionRef<ExprPtr(const ExprPtr&)> add_key) const {
    for (ExprPtr& predicate : lifted) {
      if (!IsMovable(*predicate)) return false;
      if (UsesOnly(*predicate, outer_)) continue;
      const std::optional<Equality> equality = SplitEquality(*predicate, outer_);
      if (!equality) return false;
      predicate = MakeCompare(predicate->op, equality->inside, add_key(equality->outside));
    }
    return true;
  }

  const Correlation correlation_;
  const ColumnSet& outer_;
  const PlanNode* may_lose_row_;
  Context& context_;
};

}  // namespace

bool PullUpCorrelation(JoinNode& join, const ColumnSet& outer, bool may_lose_row, Context& context) {
  PlanPtr right = ClonePlan(join.input(1));
  Predicates lifted;
  if (!PredicateLifter(*right, outer, may_lose_row, context).Lift(right, lifted)) return false;
  join.inputs[1] = std::move(right);
  join.conditions.insert(join.conditions.begin(), lifted.begin(), lifted.end());
  return true;
}

}  // namespace firn::optimizer
