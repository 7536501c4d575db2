#include "storage/load/parquet_types.h"

#include <arrow/util/float16.h>
#include <fmt/format.h>

#include "base/uuid.h"
#include "data/calendar.h"
#include "data/utf8.h"
#include "data/vector_builder.h"
#include "storage/parquet_column.h"

namespace firn {
namespace {

ColumnMeaning InUnits(TypeId id, parquet::LogicalType::TimeUnit::unit unit) {
  using Unit = parquet::LogicalType::TimeUnit;
  if (unit == Unit::MILLIS) return {Type::Timestamp(id, 3), ColumnMeaning::Step::kScale, 1'000'000};
  if (unit == Unit::MICROS) return {Type::Timestamp(id, 6), ColumnMeaning::Step::kScale, 1000};
  return {Type::Timestamp(id, 9)};
}

ColumnMeaning MeaningOfPhysical(parquet::Type::type physical, bool bytes_are_text) {
  switch (physical) {
    case parquet::Type::BOOLEAN:
      return {Type::Boolean()};
    case parquet::Type::INT32:
    case parquet::Type::INT64:
      return {Type::Number()};
    case parquet::Type::INT96:
      return {Type::Timestamp()};
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE:
      return {Type::Float()};
    default:
      return {bytes_are_text ? Type::Text() : Type::Binary()};
  }
}

void AppendDecoded(const Vector& raw, size_t row, const ColumnMeaning& meaning, VectorBuilder& out) {
  using Step = ColumnMeaning::Step;
  if (meaning.step == Step::kScale || meaning.step == Step::kUnsigned) {
    const Int128 value = raw.IntegerAt(row);
    out.AppendInteger(meaning.step == Step::kScale ? value * meaning.factor : value & (meaning.factor - 1));
    return;
  }
  const std::string_view bytes = raw.StringAt(row).view();
  if (meaning.step == Step::kHalfFloat) {
    out.AppendDouble(
        arrow::util::Float16::FromLittleEndian(reinterpret_cast<const uint8_t*>(bytes.data())).ToDouble());
  } else {
    std::string hex;
    EncodeHex(bytes, hex);
    out.AppendString(Uuid::Parse(hex)->ToString());
  }
}

Vector Decode(Vector raw, const ColumnMeaning& meaning) {
  if (meaning.step == ColumnMeaning::Step::kNone) return raw;
  if (meaning.step == ColumnMeaning::Step::kBigEndian) return IntegersFromBigEndian(raw);
  VectorBuilder out(meaning.type, raw.size());
  for (size_t row = 0; row < raw.size(); ++row) {
    if (raw.IsNull(row)) {
      out.AppendNull();
    } else {
      AppendDecoded(raw, row, meaning, out);
    }
  }
  return out.Finish();
}

/// Parquet's integers can name dates and times that no SQL value has.
void CheckCalendar(const Vector& values, const Type& type, const std::string& column) {
  constexpr Int128 kMaxNanos = Int128{kMaxDays} * kNanosPerDay;
  Bounds allowed{-kMaxNanos, kMaxNanos};
  if (type.id == TypeId::kDate) {
    allowed = {-kMaxDays, kMaxDays};
  } else if (type.id == TypeId::kTime) {
    allowed = {0, kNanosPerDay - 1};
  } else if (!type.is_timestamp()) {
    return;
  }
  if (values.bounds().min < allowed.min || values.bounds().max > allowed.max) {
    throw BadParquet(fmt::format("column '{}' has a value outside the range of {}", column, type.ToString()));
  }
}

}  // namespace

BadFile BadParquet(std::string_view reason) {
  return BadFile(fmt::format("Error parsing the parquet file: {}", RepairUtf8(reason)));
}

ColumnMeaning MeaningOf(const parquet::ColumnDescriptor& column, bool bytes_are_text) {
  using Step = ColumnMeaning::Step;
  const parquet::LogicalType& logical = *column.logical_type();
  const parquet::Type::type physical = column.physical_type();
  if (logical.is_string() || logical.is_enum() || logical.is_JSON()) return {Type::Text()};
  if (logical.is_date()) return {Type::Date()};
  if (logical.is_float16()) return {Type::Float(), Step::kHalfFloat};
  if (logical.is_UUID()) return {Type::Text(), Step::kUuid};
  if (logical.is_BSON()) return {Type::Binary()};
  if (logical.is_time())
    return InUnits(TypeId::kTime, static_cast<const parquet::TimeLogicalType&>(logical).time_unit());
  if (logical.is_timestamp()) {
    const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(logical);
    return InUnits(timestamp.is_adjusted_to_utc() ? TypeId::kTimestampLtz : TypeId::kTimestampNtz,
                   timestamp.time_unit());
  }
  if (logical.is_decimal() && column.type_scale() <= kMaxPrecision) {
    const bool narrow = physical == parquet::Type::INT32 || physical == parquet::Type::INT64;
    return {Type::Number(kMaxPrecision, column.type_scale()), narrow ? Step::kNone : Step::kBigEndian};
  }
  if (logical.is_int() && !static_cast<const parquet::IntLogicalType&>(logical).is_signed()) {
    return {Type::Number(), Step::kUnsigned, Int128{1} << (physical == parquet::Type::INT32 ? 32 : 64)};
  }
  if (logical.is_int() || logical.is_none() || logical.is_null())
    return MeaningOfPhysical(physical, bytes_are_text);
  throw NotImplemented(fmt::format("the Parquet type {} of column '{}'", logical.ToString(), column.name()));
}

Vector DecodeParquetValues(Vector raw, const ColumnMeaning& meaning,
                           const parquet::ColumnDescriptor& column) {
  Vector values = Decode(std::move(raw), meaning);
  CheckCalendar(values, meaning.type, column.name());
  return values;
}

}  // namespace firn
