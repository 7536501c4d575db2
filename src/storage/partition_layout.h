#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "data/statistics.h"

namespace firn {

/// Every micro-partition's key in an account's store starts with this.
inline constexpr std::string_view kPartitionPrefix = "partitions/";
std::string PartitionKey(FileId id);

/// How one file holds a field in Parquet. Stored in footers: never renumber.
enum class StoredAs : uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt128,  ///< 16 bytes, big-endian.
  kMicros,  ///< A 64-bit count of microseconds.
  kDouble,
  kBytes,
};

struct StoredField {
  FieldId field = 0;
  StoredAs form = StoredAs::kInt32;
  bool has_offset = false;  ///< TIMESTAMP_TZ: the next Parquet column holds the offsets, in minutes.
  FIRN_FIELDS(field, form, has_offset)

  bool operator==(const StoredField&) const = default;
};

/// One field within one row group.
struct ChunkLayout {
  ColumnRange range;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t value_bytes = 0;  ///< The first part of `bytes`; the rest is the offset column.
  uint64_t checksum = 0;     ///< Of all `bytes`: Parquet's own checksums leave out the page headers.
  FIRN_FIELDS(range, offset, bytes, value_bytes, checksum)
};

struct RowGroupLayout {
  uint64_t first_row = 0;  ///< Its position in the file.
  uint64_t rows = 0;
  std::vector<ChunkLayout> chunks;  ///< One for each of PartitionLayout::fields.
  FIRN_FIELDS(first_row, rows, chunks)
};

/// What a micro-partition's footer tells a scan.
struct PartitionLayout {
  FileId id;
  std::vector<StoredField> fields;
  std::vector<RowGroupLayout> row_groups;
  FIRN_FIELDS(id, fields, row_groups)

  /// The field's place in `fields`; none if the file was written without it.
  std::optional<size_t> IndexOf(FieldId field) const;
  bool Has(FieldId field) const { return IndexOf(field).has_value(); }
  /// Null if the file was written without the field.
  const ColumnRange* Range(size_t row_group, FieldId field) const;
};

}  // namespace firn
