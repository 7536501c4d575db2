#include "data/masks.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "data/kernels/filters.h"

namespace firn {

Mask FullMask(size_t rows) {
  Mask mask(rows);
  std::fill_n(mask.data(), rows, 1);
  return mask;
}

Mask TrueMask(const Vector& booleans) {
  Mask mask(booleans.size());
  std::copy_n(booleans.ToWidth(Physical::kInt8).data<uint8_t>(), mask.size(), mask.data());
  ClearNulls(mask, booleans);
  return mask;
}

Mask ValidMask(const Vector& values) {
  Mask mask = FullMask(values.size());
  ClearNulls(mask, values);
  return mask;
}

void ClearNulls(const Mask& mask, const Vector& values) {
  if (!values.may_have_nulls()) return;
  if (!values.is_constant()) {
    kernels::AndMasks(mask.data(), values.validity(), mask.size());
  } else if (values.IsNull(0)) {
    std::fill_n(mask.data(), mask.size(), 0);
  }
}

void Invert(const Mask& mask) {
  for (uint8_t& byte : mask) byte ^= 1;
}

Vector MaskToBooleans(const Mask& mask) {
  Buffer<int8_t> booleans(mask.size());
  std::memcpy(booleans.data(), mask.data(), mask.size());
  return Vector::Booleans(std::move(booleans));
}

SelectionBuffer Select(const Mask& mask) {
  SelectionBuffer rows(mask.size());
  rows.Truncate(kernels::MaskToSelection(mask.data(), mask.size(), rows.data()));
  return rows;
}

SelectionBuffer Sequence(size_t count, uint32_t first) {
  SelectionBuffer rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

SelectionBuffer Compose(Selection outer, Selection inner) {
  SelectionBuffer rows(inner.size());
  std::ranges::transform(inner, rows.data(), [&](uint32_t row) { return outer[row]; });
  return rows;
}

Vector Compress(const Vector& values, const Mask& mask, size_t count) {
  if (values.is_dictionary())
    return Vector::Dictionary(Compress(values.codes(), mask, count), values.entries());
  if (values.is_constant()) return values.Slice(0, count);
  if (ByteWidth(values.physical()) > sizeof(int64_t)) return values.Take(View(Select(mask)));
  const auto compress = [&]<class T>(const T* elements) {
    Buffer<T> kept(count);
    kernels::Compress(elements, sizeof(T), mask.data(), mask.size(), kept.data());
    return kept;
  };
  Vector kept = values.physical() == Physical::kDouble
                    ? Vector::Doubles(compress(values.data<double>()))
                    : DispatchInteger(values.physical(), [&]<class T>() {
                        return Vector::Integers(compress(values.data<T>()), values.bounds());
                      });
  return values.may_have_nulls() ? std::move(kept).WithValidity(compress(values.validity())) : kept;
}

Vector KeepOnly(const Vector& values, Mask mask) {
  ClearNulls(mask, values);
  return (values.is_constant() ? values.Flatten() : Vector(values)).WithValidity(std::move(mask));
}

Vector Spread(const Vector& values, Selection rows, size_t size) {
  const SelectionBuffer sources = SelectionBuffer::Zeroed(size);
  Mask present = Mask::Zeroed(size);
  for (size_t i = 0; i < rows.size(); ++i) {
    sources[rows[i]] = i;
    present[rows[i]] = 1;
  }
  return KeepOnly(values.Take(View(sources)), std::move(present));
}

}  // namespace firn
