#include "storage/load/file_reader.h"

#include <fmt/format.h>

#include <numeric>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/calendar.h"

namespace firn {
namespace {

Vector RowNumbers(uint64_t first_row, size_t rows) {
  Buffer<int64_t> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), static_cast<int64_t>(first_row));
  return Vector::Integers(std::move(numbers));
}

Value ValueForWholeFile(FieldSource source, const StagedFile& file) {
  switch (source) {
    case FieldSource::kFileName:
      return Value::String(file.path);
    case FieldSource::kContentKey:
      return Value::String(file.md5);
    case FieldSource::kLastModified:
      return Value::Integer(TruncateNanos(file.modified, 3));
    default:
      return {};
  }
}

}  // namespace

LoadFault FaultOf(const Error& error, std::string hint) {
  return {.code = error.code(),
          .sql_state = error.sql_state(),
          .message = error.detail(),
          .hint = std::move(hint)};
}

void BadRows::Mark(size_t row, std::optional<size_t> field, FunctionRef<LoadFault()> describe) {
  marks_.resize(rows_);
  marks_[row] = 1;
  if (row >= first_row_) return;
  first_row_ = row;
  first_field_ = field;
  first_fault_ = describe();
}

std::vector<uint32_t> BadRows::GoodRows() const {
  std::vector<uint32_t> good;
  for (uint32_t row = 0; row < rows_; ++row) {
    if (marks_[row] == 0) good.push_back(row);
  }
  return good;
}

ParsedRows::ParsedRows(const FileJob& job, uint64_t first_row, size_t rows)
    : first_row(first_row), bad(rows) {
  batch.rows = rows;
  for (const FileField& field : job.request.fields) {
    batch.columns.push_back(
        field.source == FieldSource::kRowNumber
            ? RowNumbers(first_row, rows)
            : Vector::Constant(ValueForWholeFile(field.source, job.file), field.type, rows));
  }
}

void ParsedRows::Finish(const FileRequest& request) {
  const auto describe = [] {
    return FaultOf(Error(errors::kNullNotAllowed, "NULL result in a non-nullable column"));
  };
  for (size_t field = 0; field < request.fields.size(); ++field) {
    const Vector& column = batch.columns[field];
    if (!request.fields[field].not_null || !column.may_have_nulls()) continue;
    for (size_t row = 0; row < batch.rows; ++row) {
      if (column.IsNull(row)) bad.Mark(row, field, describe);
    }
  }
  if (bad.empty()) return;
  bad.first_fault().row = first_row + bad.first_row();
  if (bad.first_field()) bad.first_fault().column = request.fields[*bad.first_field()].label;
}

std::optional<size_t> FindNamedColumn(std::span<const std::string> names, const FileField& field,
                                      const CopyOptions& options) {
  const bool any_case = options.match_by_column_name == MatchByColumnName::kCaseInsensitive;
  std::optional<size_t> found;
  for (size_t index = 0; index < names.size(); ++index) {
    if (any_case ? !EqualsIgnoringCase(names[index], field.name) : names[index] != field.name) continue;
    if (found) {
      throw BadFile(fmt::format("The file's columns '{}' and '{}' both match '{}'", names[*found],
                                names[index], field.name));
    }
    found = index;
  }
  return found;
}

}  // namespace firn
