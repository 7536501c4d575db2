#include "plan/table_change.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/optimizer/passes.h"
#include "plan/sources.h"

namespace firn::optimizer {

void AssignChangedFiles(Context& context) {
  if (!context.plan.root->Is<TableChangeNode>()) return;
  auto& change = context.plan.root->As<TableChangeNode>();
  std::unordered_set<FileId> listed;
  // Unnesting may have copied the target's scan, or moved it to a shared subplan.
  context.ForEachNode([&](PlanPtr& node) {
    if (!node->Is<ScanNode>()) return;
    const auto& scan = node->As<ScanNode>();
    if (scan.table != change.table ||
        !std::ranges::contains(scan.columns, kCurrentFileField, &ScanColumn::field))
      return;
    for (const FileRef& file : scan.files) {
      if (listed.insert(file.id).second) change.files.push_back(file);
    }
  });
}

}  // namespace firn::optimizer
