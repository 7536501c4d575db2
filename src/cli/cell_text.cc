#include "cli/cell_text.h"

#include "data/calendar.h"

namespace firn {
namespace {

constexpr int kNanosScale = 9;

Int128 ReadDecimal(std::string_view text, int scale) {
  Int128 value = 0;
  FIRN_CHECK(ParseDecimal(text, kMaxPrecision, scale, value) == ParseStatus::kOk);
  return value;
}

/// Requires: a type that is not a number or text.
Value ReadCell(TypeId type, std::string_view cell) {
  if (type == TypeId::kBinary) {
    std::string bytes;
    FIRN_CHECK(DecodeHex(cell, bytes));
    return Value::String(std::move(bytes));
  }
  if (type == TypeId::kTimestampTz) {
    const size_t space = cell.find(' ');
    const auto offset = static_cast<int32_t>(ReadDecimal(cell.substr(space + 1), 0)) - kTzOffsetBias;
    return Value::Integer(PackTimestampTz(ReadDecimal(cell.substr(0, space), kNanosScale), offset));
  }
  return Value::Integer(
      ReadDecimal(cell, type == TypeId::kBoolean || type == TypeId::kDate ? 0 : kNanosScale));
}

}  // namespace

void MakeReadable(const std::vector<ResultColumn>& columns, const TextParameters& parameters,
                  std::vector<TextRow>& rows) {
  for (size_t column = 0; column < columns.size(); ++column) {
    const Type& type = columns[column].type;
    if (type.is_numeric() || type.id == TypeId::kText || type.is_semi_structured()) continue;
    const ValuePrinter printer(type, parameters);
    for (TextRow& row : rows) {
      std::optional<std::string>& cell = row.at(column);
      if (!cell) continue;
      const Value value = ReadCell(type.id, *cell);
      cell->clear();
      printer.Print(value, *cell);
    }
  }
}

}  // namespace firn
