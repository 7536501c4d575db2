#include "storage/stored_form.h"

#include <array>

#include "storage/parquet_column.h"

namespace firn {
namespace {

using enum StoredAs;

constexpr int kNanosPerMicro = 1000;
constexpr Int128 kMaxNineDigits = 999'999'999;
constexpr Int128 kMaxEighteenDigits = 999'999'999'999'999'999;

template <StoredAs... kForms>
constexpr std::array kListOf{kForms...};

/// `map(element, row)` for each row of the flat integers `values`, narrowest and with the same NULLs.
template <class Map>
Vector MapIntegers(const Vector& values, Map map) {
  Buffer<Int128> mapped(values.size());
  DispatchInteger(values.physical(), [&]<class T>() {
    for (size_t row = 0; row < values.size(); ++row) mapped[row] = map(values.data<T>()[row], row);
  });
  const Vector wide = Vector::Integers(std::move(mapped));
  return wide.ToWidth(NarrowestFor(wide.bounds())).WithValidityOf(values);
}

bool AreWholeMicros(const Vector& values, int shift) {
  return DispatchInteger(values.physical(), [&]<class T>() {
    for (size_t row = 0; row < values.size(); ++row) {
      if ((values.data<T>()[row] >> shift) % kNanosPerMicro != 0 && !values.IsNull(row)) return false;
    }
    return true;
  });
}

}  // namespace

std::span<const StoredAs> FormsFor(FieldId field, const Type& type) {
  if (field == kOriginFileField) return kListOf<kInt128>;
  if (field == kOriginRowField) return kListOf<kInt64, kInt128>;
  if (type.representation() == Representation::kString) return kListOf<kBytes>;
  if (type.representation() == Representation::kDouble) return kListOf<kDouble>;
  if (type.id == TypeId::kBoolean) return kListOf<kBoolean>;
  if (type.id == TypeId::kTime) return kListOf<kInt64, kInt128>;
  if (type.id == TypeId::kDate) return kListOf<kInt32, kInt128>;
  if (type.is_timestamp()) {
    return type.scale <= 6 ? kListOf<kMicros, kInt64, kInt128> : kListOf<kInt64, kMicros, kInt128>;
  }
  if (type.scale > 18) return kListOf<kInt128>;
  if (type.scale > 9) return kListOf<kInt64, kInt128>;
  return kListOf<kInt32, kInt64, kInt128>;
}

bool Holds(const StoredField& stored, const Type& type, const Vector& values, const ColumnRange& range) {
  if (range.nulls == range.rows) return true;
  const int shift = stored.has_offset ? kTzOffsetBits : 0;
  const auto within = [&](Int128 limit) {
    return range.min.integer() >> shift >= -limit && range.max.integer() >> shift <= limit;
  };
  switch (stored.form) {
    case kInt32:
      return within(kMaxNineDigits);
    case kInt64:
      return within(type.is_timestamp() ? INT64_MAX : kMaxEighteenDigits);
    case kMicros:
      return within(Int128{INT64_MAX} * kNanosPerMicro) && AreWholeMicros(values, shift);
    default:
      return true;
  }
}

StoredValues ToStored(const StoredField& stored, const Vector& values) {
  StoredValues columns{values, {}};
  if (stored.has_offset) {
    columns.values = MapIntegers(values, [](Int128 packed, size_t) { return packed >> kTzOffsetBits; });
    columns.offsets = MapIntegers(
        values, [](Int128 packed, size_t) { return (packed & ((1 << kTzOffsetBits) - 1)) - kTzOffsetBias; });
  }
  if (stored.form == kMicros) {
    columns.values = MapIntegers(columns.values, [](auto nanos, size_t) { return nanos / kNanosPerMicro; });
  }
  return columns;
}

Vector FromStored(const StoredField& stored, const StoredValues& columns) {
  Vector values = stored.form == kInt128 ? IntegersFromBigEndian(columns.values) : columns.values;
  if (stored.form == kMicros) {
    values = MapIntegers(values, [](Int128 micros, size_t) { return micros * kNanosPerMicro; });
  }
  if (!stored.has_offset) return values;
  // Under a NULL both columns repeat their first value, so the packed value is that row's too.
  const Vector offsets = columns.offsets.ToWidth(Physical::kInt32);
  return MapIntegers(values, [&](Int128 nanos, size_t row) {
    return (nanos << kTzOffsetBits) + offsets.data<int32_t>()[row] + kTzOffsetBias;
  });
}

}  // namespace firn
