#include <unordered_map>

#include "compiler/optimizer/passes.h"
#include "expr/pruning.h"
#include "plan/sources.h"

namespace firn::optimizer {
namespace {

void AssignMatchingFiles(ScanNode& scan, const TableVersion& table, const Settings& settings) {
  std::unordered_map<ColumnId, const ScanColumn*> columns;
  for (const ScanColumn& column : scan.columns) columns[column.column.id] = &column;
  const auto test = [&](const ExprPtr& filter, const FileSummary& files) {
    std::unordered_map<ColumnId, ColumnRange> defaults;
    const auto range_of = [&](ColumnId id) -> const ColumnRange* {
      const ScanColumn& column = *columns.at(id);
      if (column.field >= kOriginFileField) return nullptr;
      const ColumnRange* range = files.Range(column.field);
      if (range != nullptr || files.files != 1) return range;
      const Value& value = column.if_absent;
      return &defaults.try_emplace(id, value, value, value.is_null() ? files.rows : 0, files.rows)
                  .first->second;
    };
    return TestRanges(*filter, range_of, settings);
  };

  std::vector<bool> is_needed(scan.filters.size());
  const auto may_match = [&](const FileSummary& files) {
    for (const ExprPtr& filter : scan.filters) {
      if (test(filter, files) == Matches::kNone) return false;
    }
    return true;
  };
  table.Walk(may_match, [&](const FileRef& file, const FileSummary& summary) {
    scan.files.push_back(file);
    for (size_t i = 0; i < is_needed.size(); ++i) {
      is_needed[i] = is_needed[i] || test(scan.filters[i], summary) != Matches::kAll;
    }
  });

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
    const TableVersion& table = context.statistics.Version(scan);
    scan.files_total = table.summary().files;
    if (prune && !scan.filters.empty()) {
      AssignMatchingFiles(scan, table, context.settings);
    } else {
      scan.files = table.Files();
    }
  });
}

}  // namespace firn::optimizer
