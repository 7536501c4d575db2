#include "data/vector.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "data/kernels/integers.h"

namespace firn {
namespace {

template <class T>
bool Fits(Bounds bounds) {
  return bounds.min >= std::numeric_limits<T>::min() && bounds.max <= std::numeric_limits<T>::max();
}

/// The integer type as wide as `physical`, for loops that only move elements.
Physical SameWidthInteger(Physical physical) {
  if (physical == Physical::kDouble) return Physical::kInt64;
  return physical == Physical::kString ? Physical::kInt128 : physical;
}

template <class T>
void Gather(const void* source, Selection rows, const void* destination) {
  const auto* __restrict from = static_cast<const char*>(source);
  auto* __restrict to = static_cast<char*>(const_cast<void*>(destination));
  const uint32_t* __restrict row = rows.data();
#pragma GCC unroll 4
  for (size_t i = 0; i < rows.size(); ++i)
    std::memcpy(to + (i * sizeof(T)), from + (row[i] * sizeof(T)), sizeof(T));
}

}  // namespace

Physical NarrowestFor(Bounds bounds) {
  if (Fits<int8_t>(bounds)) return Physical::kInt8;
  if (Fits<int16_t>(bounds)) return Physical::kInt16;
  if (Fits<int32_t>(bounds)) return Physical::kInt32;
  return Fits<int64_t>(bounds) ? Physical::kInt64 : Physical::kInt128;
}

Vector Vector::Strings(Buffer<StringRef> values, Owner heap) {
  Vector vector = Flat(std::move(values));
  vector.heap_ = std::move(heap);
  return vector;
}

Vector Vector::Dictionary(Vector codes, std::shared_ptr<const Vector> entries) {
  FIRN_CHECK(codes.is_flat() && codes.physical_ <= Physical::kInt32 && entries->is_flat());
  codes.encoding_ = Encoding::kDictionary;
  codes.bounds_ = {0, static_cast<Int128>(entries->size()) - 1};
  codes.entries_ = std::move(entries);
  return codes;
}

Vector Vector::Constant(const Value& value, Representation representation, size_t size) {
  Vector one;
  if (representation == Representation::kInteger) {
    const Bounds bounds{value.integer(), value.integer()};
    one = DispatchInteger(NarrowestFor(bounds), [&]<class T>() {
      Buffer<T> element(1);
      element[0] = static_cast<T>(value.integer());
      return Integers(std::move(element), bounds);
    });
  } else if (representation == Representation::kDouble) {
    Buffer<double> element(1);
    element[0] = value.real();
    one = Doubles(std::move(element));
  } else {
    auto heap = std::make_shared<StringHeap>();
    Buffer<StringRef> element(1);
    element[0] = heap->Add(value.string());
    one = Strings(std::move(element), std::move(heap));
  }
  if (value.is_null()) one = std::move(one).WithValidity(Buffer<uint8_t>::Zeroed(1));
  one.encoding_ = Encoding::kConstant;
  one.size_ = size;
  return one;
}

Vector Vector::WithValidity(Buffer<uint8_t> validity) && {
  FIRN_CHECK(!is_constant());
  validity_ = validity.data();
  validity_owner_ = std::move(validity).TakeOwner();
  return std::move(*this);
}

Vector Vector::WithValidityOf(const Vector& other) && {
  FIRN_CHECK(!is_constant() && !other.is_constant());
  validity_ = other.validity_;
  validity_owner_ = other.validity_owner_;
  return std::move(*this);
}

Vector Vector::WithoutValidity() && {
  validity_ = nullptr;
  validity_owner_.reset();
  return std::move(*this);
}

Vector Vector::WithBounds(Bounds bounds) && {
  bounds_ = bounds;
  return std::move(*this);
}

Vector Vector::WithTightBounds() && {
  if (IsInteger(physical()) && size_ > 0)
    bounds_ = kernels::FindBounds(data_, physical_, is_constant() ? 1 : size_);
  return std::move(*this);
}

Representation Vector::representation() const {
  if (physical() == Physical::kString) return Representation::kString;
  return physical_ == Physical::kDouble ? Representation::kDouble : Representation::kInteger;
}

Vector Vector::codes() const {
  Vector codes = *this;
  codes.encoding_ = Encoding::kFlat;
  codes.entries_.reset();
  // The entries may outnumber what the codes' width can name.
  codes.bounds_.max = std::min(bounds_.max, (Int128{1} << ((8 * ByteWidth(physical_)) - 1)) - 1);
  return codes;
}

Int128 Vector::IntegerAt(size_t row) const {
  return DispatchInteger(physical_, [&]<class T>() -> Int128 { return data<T>()[is_constant() ? 0 : row]; });
}

const StringRef& Vector::StringAt(size_t row) const {
  if (is_dictionary()) return entries_->data<StringRef>()[static_cast<size_t>(IntegerAt(row))];
  return data<StringRef>()[is_constant() ? 0 : row];
}

Value Vector::ValueAt(size_t row) const {
  if (IsNull(row)) return {};
  if (physical() == Physical::kString) return Value::String(std::string(StringAt(row).view()));
  return physical_ == Physical::kDouble ? Value::Double(DoubleAt(row)) : Value::Integer(IntegerAt(row));
}

Vector Vector::Blank(size_t size, Physical physical) const {
  Vector blank;
  blank.bounds_ = bounds_;
  blank.size_ = size;
  blank.physical_ = physical;
  blank.data_owner_ = AllocateBytes(size * ByteWidth(physical));
  blank.data_ = blank.data_owner_.get();
  blank.heap_ = heap_;
  return blank;
}

Vector Vector::Slice(size_t offset, size_t size) const {
  Vector slice = *this;
  slice.size_ = size;
  if (is_constant()) return slice;
  slice.data_ = static_cast<const char*>(data_) + (offset * ByteWidth(physical_));
  if (validity_ != nullptr) slice.validity_ += offset;
  return slice;
}

Vector Vector::Repeat(size_t row, size_t size) const {
  Vector one = Slice(row, 1);
  if (is_dictionary()) one = one.Flatten();
  if (!one.IsNull(0)) one = std::move(one).WithoutValidity();
  one.encoding_ = Encoding::kConstant;
  one.size_ = size;
  return std::move(one).WithTightBounds();
}

Vector Vector::Take(Selection rows) const {
  if (is_constant()) return Slice(0, rows.size());
  Vector taken = Blank(rows.size(), physical_);
  taken.encoding_ = encoding_;
  taken.entries_ = entries_;
  DispatchInteger(SameWidthInteger(physical_), [&]<class T>() { Gather<T>(data_, rows, taken.data_); });
  if (validity_ == nullptr) return taken;
  Buffer<uint8_t> validity(rows.size());
  Gather<uint8_t>(validity_, rows, validity.data());
  return std::move(taken).WithValidity(std::move(validity));
}

Vector Vector::Flatten() const {
  if (is_flat()) return *this;
  if (is_dictionary()) {
    const Vector rows = codes().ToWidth(Physical::kInt32);
    return entries_->Take({rows.data<uint32_t>(), size_}).WithValidityOf(*this);
  }
  Vector flat = Blank(size_, physical_);
  Dispatch(physical_, [&]<class T>() { std::fill_n(const_cast<T*>(flat.data<T>()), size_, data<T>()[0]); });
  return IsNull(0) ? std::move(flat).WithValidity(Buffer<uint8_t>::Zeroed(size_)) : flat;
}

Vector Vector::ToWidth(Physical width) const {
  if (physical_ == width) return Flatten();
  if (is_constant()) return Flatten().ToWidth(width);
  Vector converted = Blank(size_, width);
  kernels::ConvertWidth(data_, physical_, size_, const_cast<void*>(converted.data_), width);
  return std::move(converted).WithValidityOf(*this);
}

size_t Vector::ByteSize() const {
  const size_t elements = is_constant() ? 1 : size_;
  size_t bytes = elements * (ByteWidth(physical_) + (validity_ != nullptr ? 1 : 0));
  const auto heap_bytes = [](const StringRef& text) -> size_t { return text.is_inline() ? 0 : text.size(); };
  if (is_dictionary()) {
    if (entries_->size() <= size_) return bytes + entries_->ByteSize();
    // Each entry is a cache miss, so a sample stands for all.
    const size_t step = (size_ / 32) + 1;
    for (size_t row = 0; row < size_; row += step)
      bytes += step * (sizeof(StringRef) + heap_bytes(StringAt(row)));
  } else if (physical_ == Physical::kString) {
    for (size_t row = 0; row < elements; ++row) bytes += heap_bytes(data<StringRef>()[row]);
  }
  return bytes;
}

Batch Batch::Slice(size_t offset, size_t size) const {
  Batch slice{.rows = size};
  slice.columns.reserve(columns.size());
  for (const Vector& column : columns) slice.columns.push_back(column.Slice(offset, size));
  return slice;
}

Batch Batch::Take(Selection selection) const {
  Batch taken{.rows = selection.size()};
  taken.columns.reserve(columns.size());
  for (const Vector& column : columns) taken.columns.push_back(column.Take(selection));
  return taken;
}

size_t Batch::ByteSize() const {
  size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.ByteSize();
  return bytes;
}

}  // namespace firn
