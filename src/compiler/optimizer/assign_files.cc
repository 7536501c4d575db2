#include <optional>
#include <unordered_map>

#include "compiler/optimizer/passes.h"
#include "expr/pruning.h"
#include "plan/sources.h"

namespace firn::optimizer {
namespace {

void AssignMatchingFiles(ScanNode& scan, Context& context) {
  std::unordered_map<ColumnId, const ScanColumn*> columns;
  for (const ScanColumn& column : scan.columns) columns[column.column.id] = &column;
  std::vector<Matches> verdicts(scan.filters.size());
  std::vector<bool> is_needed(scan.filters.size());

  for (const FileMetadata* file : context.statistics.Files(scan)) {
    std::unordered_map<ColumnId, std::optional<ColumnRange>> ranges;
    const auto range_of = [&](ColumnId column) -> const ColumnRange* {
      const auto [entry, is_new] = ranges.try_emplace(column);
      if (is_new) entry->second = RangeInFile(*file, *columns.at(column));
      return entry->second ? &*entry->second : nullptr;
    };
    bool may_match = true;
    for (size_t i = 0; i < scan.filters.size() && may_match; ++i) {
      verdicts[i] = TestRanges(*scan.filters[i], range_of, context.settings);
      may_match = verdicts[i] != Matches::kNone;
    }
    if (!may_match) continue;
    scan.files.push_back(file->file);
    for (size_t i = 0; i < verdicts.size(); ++i) is_needed[i] = is_needed[i] || verdicts[i] != Matches::kAll;
  }

  std::vector<ExprPtr> needed;
  for (size_t i = 0; i < scan.filters.size(); ++i) {
    if (is_needed[i] || scan.files.empty()) needed.push_back(scan.filters[i]);
  }
  scan.filters = std::move(needed);
}

}  // namespace

void AssignFiles(Context& context, bool prune) {
  context.ForEachNode([&](PlanPtr& node) {
    if (!node->Is<ScanNode>()) return;
    auto& scan = node->As<ScanNode>();
    const TableFiles& files = context.statistics.Files(scan);
    scan.files_total = files.size();
    scan.files.clear();
    if (prune && !scan.filters.empty()) return AssignMatchingFiles(scan, context);
    for (const FileMetadata* file : files) scan.files.push_back(file->file);
  });
}

}  // namespace firn::optimizer
