#include "storage/partition_layout.h"

#include <fmt/format.h>

namespace firn {

std::string PartitionKey(FileId id) { return fmt::format("{}{}.parquet", kPartitionPrefix, id.ToString()); }

std::optional<size_t> PartitionLayout::IndexOf(FieldId field) const {
  for (size_t index = 0; index < fields.size(); ++index) {
    if (fields[index].field == field) return index;
  }
  return std::nullopt;
}

const ColumnRange* PartitionLayout::Range(size_t row_group, FieldId field) const {
  const std::optional<size_t> index = IndexOf(field);
  return index ? &row_groups[row_group].chunks[*index].range : nullptr;
}

}  // namespace firn
