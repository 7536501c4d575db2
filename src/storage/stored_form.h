#pragma once

#include <span>

#include "data/statistics.h"
#include "data/vector.h"
#include "storage/partition_layout.h"

/// The rules by which a column's values become the values in a Parquet column, and back.
namespace firn {

/// The forms that a column may take in a file, best first. The last holds any value.
std::span<const StoredAs> FormsFor(FieldId field, const Type& type);

/// Whether `stored` holds the flat `values` exactly, and within the precision that its Parquet type declares.
/// `range` is theirs.
bool Holds(const StoredField& stored, const Type& type, const Vector& values, const ColumnRange& range);

struct StoredValues {
  Vector values;
  Vector offsets;  ///< Only with StoredField::has_offset.
};

/// Requires: Holds.
StoredValues ToStored(const StoredField& stored, const Vector& values);
/// The inverse, from what ReadParquetColumn gives. Integers come out narrowest, with tight bounds.
Vector FromStored(const StoredField& stored, const StoredValues& columns);

}  // namespace firn
