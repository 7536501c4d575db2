#include <algorithm>

#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/plan_edits.h"
#include "plan/relational.h"

namespace firn::optimizer {

void FormTopK(Context& context) {
  context.ForEachNode([](PlanPtr& node) {
    if (!node->Is<LimitNode>()) return;
    const auto& limit = node->As<LimitNode>();
    if (limit.limit == 0) {
      node = EmptyLike(*node);
      return;
    }
    uint64_t rows = 0;
    if (!limit.limit || __builtin_add_overflow(*limit.limit, limit.offset, &rows)) return;
    PlanNode* below = &limit.input();
    while (below->Is<ProjectNode>()) below = &below->input();
    if (!below->Is<SortNode>()) return;
    auto& sort = below->As<SortNode>();
    sort.limit = std::min(rows, sort.limit.value_or(rows));
    if (limit.offset == 0) Bypass(node);
  });
}

}  // namespace firn::optimizer
