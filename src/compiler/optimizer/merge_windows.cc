#include "compiler/optimizer/passes.h"
#include "compiler/optimizer/plan_edits.h"
#include "compiler/optimizer/plan_facts.h"
#include "plan/window.h"

namespace firn::optimizer {
namespace {

/// A window among those just beneath `window` that sorts as it does, and could compute its functions too.
WindowNode* FindHost(const WindowNode& window) {
  ColumnSet used;
  ForEachUse(window, [&](ColumnId column) { used.insert(column); });
  for (PlanNode* node = &window.input(); node->Is<WindowNode>(); node = &node->input()) {
    auto& below = node->As<WindowNode>();
    for (const WindowFunction& function : below.functions) {
      if (used.contains(function.column.id)) return nullptr;
    }
    if (SameWindow(window, below)) return &below;
  }
  return nullptr;
}

}  // namespace

void MergeWindows(Context& context) {
  context.ForEachNode([](PlanPtr& node) {
    WindowNode* host = node->Is<WindowNode>() ? FindHost(node->As<WindowNode>()) : nullptr;
    if (host == nullptr) return;
    host->functions.append_range(node->As<WindowNode>().functions);
    Bypass(node);
  });
}

}  // namespace firn::optimizer
