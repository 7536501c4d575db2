#include "catalog/column_fit.h"

#include <fmt/format.h>

#include <set>

#include "base/error_codes.h"

namespace firn {
namespace {

constexpr ErrorKind kCannotChangeColumn{2108, "22000", true};

bool FitsPrecision(const ColumnRange& range, Type type) {
  if (type.id != TypeId::kNumber || range.nulls == range.rows) return true;
  Int128 limit = 1;
  for (int digit = 0; digit < type.precision; ++digit) limit *= 10;
  return range.min.integer() > -limit && range.max.integer() < limit;
}

/// Whether stored values mean the same, and any text still fits.
bool ReadsAlike(Type before, Type after) {
  return before.id == after.id && before.scale == after.scale && before.length <= after.length;
}

}  // namespace

void CheckColumns(const TableDefinition& table) {
  std::set<FieldId> fields;
  std::set<std::string_view> names;
  for (const TableColumn& column : table.columns) {
    FIRN_CHECK(column.field > 0 && column.field < table.next_field && fields.insert(column.field).second);
    if (!names.insert(column.name).second) {
      throw Error(errors::kDuplicateColumn, fmt::format("duplicate column name '{}'", column.name));
    }
  }
}

void CheckColumnChange(const TableDefinition& before, const TableDefinition& after,
                       const TableVersion& files) {
  FIRN_CHECK(after.next_field >= before.next_field);
  for (const TableColumn& column : after.columns) {
    const TableColumn* old = before.FindField(column.field);
    // Files may still hold a dropped column's values under its id.
    FIRN_CHECK(old ? old->if_absent == column.if_absent : column.field >= before.next_field);
    if (old && old->type != column.type &&
        !(ReadsAlike(old->type, column.type) && FitsPrecision(files.Range(column), column.type))) {
      throw Error(kCannotChangeColumn, fmt::format("cannot change column {} from type {} to {}{}",
                                                   column.name, old->type.ToString(), column.type.ToString(),
                                                   ReadsAlike(old->type, column.type)
                                                       ? " because some existing values cannot be represented"
                                                       : ""));
    }
    if (column.not_null && !(old && old->not_null) && files.Range(column).nulls > 0) {
      throw Error(
          errors::kNullNotAllowed,
          fmt::format("Column '{}' contains null values. Not null constraint cannot be added.", column.name));
    }
  }
}

void CheckFileFits(const TableDefinition& table, const FileMetadata& file) {
  for (const TableColumn& column : table.columns) {
    const FieldStatistics* stored = file.Find(column.field);
    if (column.not_null && (stored ? stored->range.nulls > 0 : column.if_absent.is_null())) {
      throw Error(errors::kNullNotAllowed,
                  fmt::format("NULL result in a non-nullable column {}", column.name));
    }
    if (stored && !FitsPrecision(stored->range, column.type)) {
      throw Error(errors::kNumberRange, fmt::format("Number out of representable range: column {} is now {}",
                                                    column.name, column.type.ToString()));
    }
  }
}

}  // namespace firn
