#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "compiler/optimizer/optimizer.h"
#include "data/statistics.h"
#include "plan/sources.h"

namespace firn::optimizer {

/// What `file` holds in `column`, if that is known.
std::optional<ColumnRange> RangeInFile(const FileMetadata& file, const ScanColumn& column);

/// The statistics of whole tables, merged from their files' when first asked for.
class TableStatistics {
 public:
  struct Field {
    /// Holds for every row, so rules may rely on it. None for hidden fields.
    std::optional<ColumnRange> range;
    /// An estimate, at least 1.
    double distinct = 1;
  };

  explicit TableStatistics(std::span<const TableFiles> tables) : tables_(tables) {}

  const TableFiles& Files(const ScanNode& scan) const;
  double Rows(const ScanNode& scan) const;
  const Field& Of(const ScanNode& scan, const ScanColumn& column);

 private:
  std::span<const TableFiles> tables_;
  std::map<std::pair<uint32_t, FieldId>, Field> fields_;
};

}  // namespace firn::optimizer
