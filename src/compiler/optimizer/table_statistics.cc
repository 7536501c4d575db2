#include "compiler/optimizer/table_statistics.h"

#include <algorithm>

namespace firn::optimizer {
namespace {

// A sketch that comes this close to an upper bound is taken to have reached it.
constexpr double kSketchTolerance = 0.87;

}  // namespace

std::optional<ColumnRange> RangeInFile(const FileMetadata& file, const ScanColumn& column) {
  if (column.field >= kOriginFileField) return std::nullopt;
  if (const FieldStatistics* field = file.Find(column.field)) return field->range;
  const uint64_t rows = file.file.rows;
  return ColumnRange{column.if_absent, column.if_absent, column.if_absent.is_null() ? rows : 0, rows};
}

const TableFiles& TableStatistics::Files(const ScanNode& scan) const {
  FIRN_CHECK(scan.table < tables_.size());
  return tables_[scan.table];
}

double TableStatistics::Rows(const ScanNode& scan) const {
  uint64_t rows = 0;
  for (const FileMetadata* file : Files(scan)) rows += file->file.rows;
  return static_cast<double>(rows);
}

const TableStatistics::Field& TableStatistics::Of(const ScanNode& scan, const ScanColumn& column) {
  const auto [entry, is_new] = fields_.try_emplace({scan.table, column.field});
  Field& field = entry->second;
  if (!is_new) return field;
  if (column.field >= kOriginFileField) {
    field.distinct = std::max(1.0, Rows(scan));
    return field;
  }

  ColumnRange& range = field.range.emplace();
  DistinctSketch sketch;
  for (const FileMetadata* file : Files(scan)) {
    if (const FieldStatistics* found = file->Find(column.field)) {
      range.Merge(found->range);
      sketch.Merge(found->distinct);
    } else {
      range.Merge(*RangeInFile(*file, column));
    }
  }
  auto most = static_cast<double>(range.rows - range.nulls);
  if (range.min.is_integer() && range.max.is_integer()) {
    most = std::min(most,
                    static_cast<double>(range.max.integer()) - static_cast<double>(range.min.integer()) + 1);
  }
  const double estimate = sketch.Estimate();
  field.distinct = std::max(1.0, estimate >= kSketchTolerance * most ? most : estimate);
  return field;
}

}  // namespace firn::optimizer
