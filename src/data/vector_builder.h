#pragma once

#include <memory>
#include <string_view>

#include "data/vector.h"

namespace firn {

/// Builds a flat vector a row at a time, when neither its length nor its width is known ahead.
/// Use only the Append that matches the representation.
class VectorBuilder {
 public:
  explicit VectorBuilder(Representation representation, size_t expected_rows = 16);
  explicit VectorBuilder(const Type& type, size_t expected_rows = 16)
      : VectorBuilder(type.representation(), expected_rows) {}

  void AppendInteger(Int128 value) {
    if (!wide_ && value == static_cast<int64_t>(value)) {
      Next<int64_t>() = static_cast<int64_t>(value);
    } else {
      AppendWide(value);
    }
  }
  void AppendDouble(double value) { Next<double>() = value; }
  /// Copies the bytes.
  void AppendString(std::string_view text) { Next<StringRef>() = heap_->Add(text); }
  void AppendNull();
  void Append(const Value& value);
  /// Copies one row of `source`.
  void Append(const Vector& source, size_t row);

  size_t size() const { return size_; }
  /// Forgets the rows from `size` on.
  void Truncate(size_t size) { size_ = size; }

  /// The rows so far, integers at their narrowest width with tight bounds. Leaves the builder empty.
  Vector Finish();

 private:
  template <class T>
  T& Next() {
    if (size_ == capacity_) Reserve(capacity_ * 2);
    if (validity_.data() != nullptr) validity_[size_] = 1;
    return reinterpret_cast<T*>(elements_.data())[size_++];
  }
  size_t element_bytes() const { return wide_ ? 16 : 8; }
  void Reserve(size_t capacity);
  void AppendWide(Int128 value);
  template <class T>
  Vector FinishIntegers();

  Representation representation_;
  bool wide_ = false;  // Elements are 16 bytes, not 8.
  size_t size_ = 0;
  size_t capacity_ = 0;
  Buffer<std::byte> elements_;
  Buffer<uint8_t> validity_;  // Absent until the first NULL.
  std::shared_ptr<StringHeap> heap_;
};

}  // namespace firn
