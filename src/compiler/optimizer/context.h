#pragma once

#include "base/cancellation.h"
#include "base/function_ref.h"
#include "compiler/optimizer/table_statistics.h"
#include "expr/settings.h"
#include "plan/plan.h"

namespace firn::optimizer {

/// The plan being rewritten, and what passes may consult.
struct Context {
  LogicalPlan& plan;
  TableStatistics statistics;
  const Settings& settings;
  const Cancellation* cancellation = nullptr;

  void CheckCancellation() const {
    if (cancellation != nullptr) cancellation->Check();
  }

  /// Visits each shared subplan, in order, and then the root.
  void ForEachTree(FunctionRef<void(PlanPtr&)> visit) {
    CheckCancellation();
    for (PlanPtr& subplan : plan.shared) visit(subplan);
    visit(plan.root);
  }

  /// Visits every node after its inputs. `visit` may replace the node.
  void ForEachNode(FunctionRef<void(PlanPtr&)> visit) {
    ForEachTree([&](PlanPtr& tree) { VisitBottomUp(tree, visit); });
  }

 private:
  static void VisitBottomUp(PlanPtr& node, FunctionRef<void(PlanPtr&)> visit) {
    for (PlanPtr& input : node->inputs) VisitBottomUp(input, visit);
    visit(node);
  }
};

}  // namespace firn::optimizer
