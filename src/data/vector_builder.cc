#include "data/vector_builder.h"

#include <algorithm>
#include <utility>

#include "data/kernels/integers.h"

namespace firn {

VectorBuilder::VectorBuilder(Representation representation, size_t expected_rows)
    : representation_(representation), wide_(representation == Representation::kString) {
  if (wide_) heap_ = std::make_shared<StringHeap>();
  Reserve(std::max<size_t>(expected_rows, 1));
}

void VectorBuilder::Reserve(size_t capacity) {
  Buffer<std::byte> elements(capacity * element_bytes());
  std::copy_n(elements_.data(), size_ * element_bytes(), elements.data());
  elements_ = std::move(elements);
  if (validity_.data() != nullptr) {
    Buffer<uint8_t> validity(capacity);
    std::copy_n(validity_.data(), size_, validity.data());
    validity_ = std::move(validity);
  }
  capacity_ = capacity;
}

void VectorBuilder::AppendWide(Int128 value) {
  if (!wide_) {
    Buffer<std::byte> elements(capacity_ * sizeof(Int128));
    std::copy_n(reinterpret_cast<const int64_t*>(elements_.data()), size_,
                reinterpret_cast<Int128*>(elements.data()));
    elements_ = std::move(elements);
    wide_ = true;
  }
  Next<Int128>() = value;
}

void VectorBuilder::AppendNull() {
  if (validity_.data() == nullptr) {
    validity_ = Buffer<uint8_t>(capacity_);
    std::fill_n(validity_.data(), size_, 1);
  }
  switch (representation_) {
    case Representation::kInteger:
      AppendInteger(0);
      break;
    case Representation::kDouble:
      AppendDouble(0);
      break;
    case Representation::kString:
      AppendString({});
      break;
  }
  validity_[size_ - 1] = 0;
}

void VectorBuilder::Append(const Value& value) {
  if (value.is_null()) return AppendNull();
  switch (representation_) {
    case Representation::kInteger:
      return AppendInteger(value.integer());
    case Representation::kDouble:
      return AppendDouble(value.real());
    case Representation::kString:
      return AppendString(value.string());
  }
}

void VectorBuilder::Append(const Vector& source, size_t row) {
  if (source.IsNull(row)) return AppendNull();
  switch (representation_) {
    case Representation::kInteger:
      return AppendInteger(source.IntegerAt(row));
    case Representation::kDouble:
      return AppendDouble(source.DoubleAt(row));
    case Representation::kString:
      return AppendString(source.StringAt(row).view());
  }
}

template <class T>
Vector VectorBuilder::FinishIntegers() {
  auto* values = reinterpret_cast<T*>(elements_.data());
  if (validity_.data() != nullptr) {
    // A zero under a NULL would widen the bounds.
    const size_t first = std::find(validity_.data(), validity_.data() + size_, 1) - validity_.data();
    const T filler = first < size_ ? values[first] : 0;
    for (size_t row = 0; row < size_; ++row) values[row] = validity_[row] != 0 ? values[row] : filler;
  }
  const Bounds bounds = size_ == 0 ? Bounds{} : kernels::FindBounds(values, kPhysicalOf<T>, size_);
  return DispatchInteger(NarrowestFor(bounds), [&]<class Narrow>() {
    Buffer<Narrow> narrow(size_);
    kernels::ConvertWidth(values, kPhysicalOf<T>, size_, narrow.data(), kPhysicalOf<Narrow>);
    return Vector::Integers(std::move(narrow), bounds);
  });
}

Vector VectorBuilder::Finish() {
  const auto copy = [&]<class T>() {
    Buffer<T> values(size_);
    std::copy_n(reinterpret_cast<const T*>(elements_.data()), size_, values.data());
    return values;
  };
  Vector vector;
  if (representation_ == Representation::kInteger) {
    vector = wide_ ? FinishIntegers<Int128>() : FinishIntegers<int64_t>();
    wide_ = false;
  } else if (representation_ == Representation::kDouble) {
    vector = Vector::Doubles(copy.operator()<double>());
  } else {
    vector =
        Vector::Strings(copy.operator()<StringRef>(), std::exchange(heap_, std::make_shared<StringHeap>()));
  }
  size_ = 0;
  if (validity_.data() == nullptr) return vector;
  return std::move(vector).WithValidity(std::exchange(validity_, {}));
}

}  // namespace firn
