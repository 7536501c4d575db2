#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fields.h"
#include "base/uuid.h"
#include "data/value.h"

namespace firn {

class Vector;

/// Names a table's column for good: it survives a rename, and is never reused. Users' columns count from 1.
using FieldId = int32_t;

/// Hidden fields that a scan can read. The first two are stored: the file (its id as an integer, see
/// FileIdAsInteger) and position where a row was first inserted, NULL while it is still there. The other two
/// are computed: the same for where the row is now.
inline constexpr FieldId kOriginFileField = 2'000'000'001;
inline constexpr FieldId kOriginRowField = 2'000'000'002;
inline constexpr FieldId kCurrentFileField = 2'000'000'003;
inline constexpr FieldId kCurrentRowField = 2'000'000'004;

using FileId = Uuid;

inline Int128 FileIdAsInteger(FileId id) { return static_cast<Int128>((UInt128{id.high} << 64) | id.low); }

/// Estimates how many different values a column has (HyperLogLog). Sketches of several files merge.
class DistinctSketch {
 public:
  /// Skips NULLs.
  void Add(const Vector& values);
  void Merge(const DistinctSketch& other);
  double Estimate() const;

  FIRN_FIELDS(registers_)

 private:
  std::string registers_;
};

/// What is known of a column over some rows, in the engine's own order (see Value::Compare).
struct ColumnRange {
  /// No value lies outside these. They are exact for all but long strings. NULL if unknown, or if all rows
  /// are.
  Value min;
  Value max;
  uint64_t nulls = 0;
  uint64_t rows = 0;
  FIRN_FIELDS(min, max, nulls, rows)

  static ColumnRange Of(const Vector& values);
  /// Widens this to cover the rows of `other` as well.
  void Merge(const ColumnRange& other);
};

struct FieldStatistics {
  FieldId field = 0;
  ColumnRange range;
  DistinctSketch distinct;
  FIRN_FIELDS(field, range, distinct)
};

/// Enough to read a micro-partition.
struct FileRef {
  FileId id;
  uint64_t bytes = 0;
  uint64_t rows = 0;
  FIRN_FIELDS(id, bytes, rows)
};

/// What a writer reports of a micro-partition, and the catalog keeps.
struct FileMetadata {
  FileRef file;
  std::vector<FieldStatistics> fields;  ///< In order of field id.
  FIRN_FIELDS(file, fields)

  /// None if the file was written without that field.
  const FieldStatistics* Find(FieldId field) const;
};

}  // namespace firn
