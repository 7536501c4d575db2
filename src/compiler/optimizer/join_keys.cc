#include <utility>

#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/plan_facts.h"

namespace firn::optimizer {
namespace {

void ExtractKeys(JoinNode& join) {
  const ColumnSet right = OutputSet(join.input(1));
  Predicates others;
  bool has_harmless_key = false;
  for (ExprPtr& condition : Normalized(join.conditions)) {
    const std::optional<Equality> equality = SplitEquality(*condition, right);
    const bool is_harmless = !MayFail(*condition);
    if (equality && (is_harmless || !has_harmless_key)) {
      join.keys.push_back({equality->outside, equality->inside, equality->nulls_equal});
      has_harmless_key |= is_harmless;
    } else {
      others.push_back(std::move(condition));
    }
  }
  join.conditions = std::move(others);

  // The engine hashes a mark's test only if it reads from left to right.
  if (const auto test = join.mark_test ? SplitEquality(*join.mark_test, right) : std::nullopt) {
    join.mark_test = MakeCompare(join.mark_test->op, test->outside, test->inside);
  }
}

}  // namespace

void ExtractJoinKeys(Context& context) {
  context.ForEachNode([](PlanPtr& node) {
    if (node->Is<JoinNode>()) ExtractKeys(node->As<JoinNode>());
  });
}

}  // namespace firn::optimizer
