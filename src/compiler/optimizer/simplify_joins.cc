#include <algorithm>

#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/plan_edits.h"
#include "compiler/optimizer/plan_facts.h"
#include "plan/relational.h"

namespace firn::optimizer {
namespace {

bool OffersAny(const PlanNode& node, const ColumnSet& columns) {
  return !columns.empty() && std::ranges::any_of(OutputColumns(node), [&](const Column& column) {
    return columns.contains(column.id);
  });
}

/// A mark's test that is never NULL is only one more condition.
void AbsorbMarkTest(JoinNode& join, Context& context) {
  const auto is_known = [&](const ExprPtr& operand) {
    return IsNeverNull(*operand, join.input(0), context) || IsNeverNull(*operand, join.input(1), context);
  };
  const Predicates terms = Conjuncts(join.mark_test);
  for (const ExprPtr& term : terms) {
    if (term->kind != ExprKind::kCompare || !std::ranges::all_of(term->args, is_known)) return;
  }
  join.conditions.insert(join.conditions.end(), terms.begin(), terms.end());
  join.mark_test = nullptr;
}

/// Only an equality that rejects NULLs can filter a scan.
void RejectAbsentNulls(JoinNode& join, Context& context) {
  const auto is_known = [&](const ExprPtr& operand) {
    return IsNeverNull(*operand, join.input(0), context) || IsNeverNull(*operand, join.input(1), context);
  };
  for (ExprPtr& condition : join.conditions) {
    if (condition->kind == ExprKind::kCompare && condition->op == CompareOp::kSame &&
        std::ranges::any_of(condition->args, is_known)) {
      condition = MakeCompare(CompareOp::kEqual, condition->args[0], condition->args[1]);
    }
  }
}

void WeakenType(JoinNode& join, const ColumnSet& rejected) {
  if (join.type == JoinType::kSingle && MatchesAtMostOnce(join)) join.type = JoinType::kLeft;
  if (join.type == JoinType::kFull) {
    if (OffersAny(join.input(0), rejected)) {
      join.type = JoinType::kLeft;
    } else if (OffersAny(join.input(1), rejected)) {
      join.type = JoinType::kRight;
    }
  }
  if (join.type == JoinType::kRight) SwapSides(join);
  if (join.type == JoinType::kLeft &&
      (OffersAny(join.input(1), rejected) || (join.conditions.empty() && HasExactlyOneRow(join.input(1))))) {
    join.type = JoinType::kInner;
  }
}

class JoinSimplifier {
 public:
  explicit JoinSimplifier(Context& context) : context_(context) {}

  void VisitAfresh(PlanNode& node) {
    ColumnSet none;
    Visit(node, none);
  }

 private:
  /// Something above drops each row of `node` that is NULL in any of `rejected`.
  void Visit(PlanNode& node, ColumnSet& rejected) {
    if (node.Is<JoinNode>()) return VisitJoin(node.As<JoinNode>(), rejected);
    if (node.Is<FilterNode>()) {
      for (const ExprPtr& predicate : node.As<FilterNode>().predicates) AddNullRejected(*predicate, rejected);
      return Visit(node.input(), rejected);
    }
    if (node.Is<ProjectNode>()) {
      for (const auto& [column, value] : node.As<ProjectNode>().assignments) {
        if (rejected.contains(column.id)) AddStrictColumns(*value, rejected);
      }
      return Visit(node.input(), rejected);
    }
    if (node.Is<AggregateNode>() && node.As<AggregateNode>().grouping_sets.empty()) {
      ColumnSet below;
      for (const auto& [column, value] : node.As<AggregateNode>().keys) {
        if (rejected.contains(column.id)) AddStrictColumns(*value, below);
      }
      return Visit(node.input(), below);
    }
    for (const PlanPtr& input : node.inputs) VisitAfresh(*input);
  }

  void VisitJoin(JoinNode& join, ColumnSet& rejected) {
    if (join.dependent) return Visit(join.input(0), rejected);
    join.conditions = Normalized(join.conditions);
    if (join.mark_test) AbsorbMarkTest(join, context_);
    RejectAbsentNulls(join, context_);
    WeakenType(join, rejected);

    ColumnSet for_right;
    const bool drops_both = join.type == JoinType::kInner || join.type == JoinType::kSemi;
    ColumnSet& unmatched = drops_both ? rejected : for_right;
    if (IsDrivenByLeft(join.type)) {
      for (const ExprPtr& condition : join.conditions) AddNullRejected(*condition, unmatched);
    }
    Visit(join.input(1), unmatched);
    Visit(join.input(0), rejected);
  }

  Context& context_;
};

}  // namespace

void SimplifyJoins(Context& context) {
  context.ForEachTree([&](PlanPtr& tree) { JoinSimplifier(context).VisitAfresh(*tree); });
}

}  // namespace firn::optimizer
