#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "catalog/table_version.h"
#include "data/statistics.h"
#include "plan/sources.h"

namespace firn::optimizer {

/// The statistics of the tables that a plan scans.
class TableStatistics {
 public:
  struct Field {
    /// Holds for every row, so rules may rely on it. None for hidden fields.
    std::optional<ColumnRange> range;
    /// An estimate, at least 1.
    double distinct = 1;
  };

  /// Without `tables`, Of knows nothing, so that a rewrite holds for any rows.
  explicit TableStatistics(std::span<const TableVersionPtr> tables) : tables_(tables) {}

  const TableVersion& Version(const ScanNode& scan) const;
  double Rows(const ScanNode& scan) const;
  const Field& Of(const ScanNode& scan, const ScanColumn& column);

 private:
  std::span<const TableVersionPtr> tables_;
  std::map<std::pair<uint32_t, FieldId>, Field> fields_;
};

}  // namespace firn::optimizer
