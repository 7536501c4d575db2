#include "compiler/optimizer/table_statistics.h"

#include <algorithm>

namespace firn::optimizer {
namespace {

// A sketch that comes this close to an upper bound is taken to have reached it.
constexpr double kSketchTolerance = 0.87;

}  // namespace

const TableVersion& TableStatistics::Version(const ScanNode& scan) const {
  FIRN_CHECK(scan.table < tables_.size());
  return *tables_[scan.table];
}

double TableStatistics::Rows(const ScanNode& scan) const { return static_cast<double>(Version(scan).rows()); }

const TableStatistics::Field& TableStatistics::Of(const ScanNode& scan, const ScanColumn& column) {
  const auto [entry, is_new] = fields_.try_emplace({scan.table, column.field});
  Field& field = entry->second;
  if (!is_new || tables_.empty()) return field;
  if (column.field >= kOriginFileField) {
    field.distinct = std::max(1.0, Rows(scan));
    return field;
  }

  TableColumn stored;
  stored.field = column.field;
  stored.if_absent = column.if_absent;
  const ColumnRange& range = field.range.emplace(Version(scan).Range(stored));
  auto most = static_cast<double>(range.rows - range.nulls);
  if (range.min.is_integer() && range.max.is_integer()) {
    most = std::min(most,
                    static_cast<double>(range.max.integer()) - static_cast<double>(range.min.integer()) + 1);
  }
  const double estimate = Version(scan).Distinct(stored);
  field.distinct = std::max(1.0, estimate >= kSketchTolerance * most ? most : estimate);
  return field;
}

}  // namespace firn::optimizer
