#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "base/int128.h"
#include "data/buffer.h"
#include "data/type.h"
#include "data/value.h"

namespace firn {

/// The rows that operators aim to pass at a time. Kernels accept any number.
inline constexpr size_t kBatchRows = 2048;

/// The machine type of a vector's elements. Integer widths are in rising order.
enum class Physical : uint8_t { kInt8, kInt16, kInt32, kInt64, kInt128, kDouble, kString };

enum class Encoding : uint8_t {
  kFlat,        ///< One element for each row.
  kConstant,    ///< One element, and one validity byte, for all rows.
  kDictionary,  ///< Strings only: each row is an index into a flat vector without NULLs.
};

/// Inclusive limits on integers. They need not be tight.
struct Bounds {
  Int128 min = 0;
  Int128 max = 0;
};

/// Row numbers within a batch.
using Selection = std::span<const uint32_t>;

template <class T>
inline constexpr Physical kPhysicalOf =
    std::is_same_v<T, double>      ? Physical::kDouble
    : std::is_same_v<T, StringRef> ? Physical::kString
                                   : static_cast<Physical>(__builtin_ctz(sizeof(T)));

constexpr bool IsInteger(Physical physical) { return physical <= Physical::kInt128; }
constexpr size_t ByteWidth(Physical physical) {
  if (IsInteger(physical)) return size_t{1} << static_cast<int>(physical);
  return physical == Physical::kDouble ? 8 : 16;
}
Physical NarrowestFor(Bounds bounds);

/// Calls `body.operator()<T>()` with the integer type of `physical`: write `[&]<class T>() { ... }`.
template <class Body>
decltype(auto) DispatchInteger(Physical physical, Body&& body) {
  switch (physical) {
    case Physical::kInt8:
      return body.template operator()<int8_t>();
    case Physical::kInt16:
      return body.template operator()<int16_t>();
    case Physical::kInt32:
      return body.template operator()<int32_t>();
    case Physical::kInt64:
      return body.template operator()<int64_t>();
    case Physical::kInt128:
      return body.template operator()<Int128>();
    default:
      FIRN_UNREACHABLE();
  }
}

/// As DispatchInteger, with double and StringRef too.
template <class Body>
decltype(auto) Dispatch(Physical physical, Body&& body) {
  if (physical == Physical::kDouble) return body.template operator()<double>();
  if (physical == Physical::kString) return body.template operator()<StringRef>();
  return DispatchInteger(physical, body);
}

/// An immutable column of machine values; copies share the memory. It does not know its SQL type, and two
/// batches of one column may differ in width and encoding.
///
/// The element under a NULL is arbitrary but harmless: an integer within the bounds, a readable string, a
/// valid dictionary code. So a kernel that cannot fail may ignore NULLs.
class Vector {
 public:
  /// No rows.
  Vector() = default;

  /// `bounds` must hold for every element, those under NULLs too.
  template <class T>
  static Vector Integers(Buffer<T> values, Bounds bounds) {
    Vector vector = Flat(std::move(values));
    vector.bounds_ = bounds;
    return vector;
  }
  /// Finds the bounds by reading the elements, which must all be initialized.
  template <class T>
  static Vector Integers(Buffer<T> values) {
    return Flat(std::move(values)).WithTightBounds();
  }
  static Vector Booleans(Buffer<int8_t> values) { return Integers(std::move(values), {0, 1}); }
  static Vector Doubles(Buffer<double> values) { return Flat(std::move(values)); }
  /// `heap` keeps the long strings' bytes alive.
  static Vector Strings(Buffer<StringRef> values, Owner heap);
  /// `codes` is a flat vector of integers up to 32 bits wide, and carries the NULLs. `entries` is flat, has
  /// no NULLs and is not empty; it may repeat values and hold ones that no row uses.
  static Vector Dictionary(Vector codes, std::shared_ptr<const Vector> entries);
  static Vector Constant(const Value& value, Representation representation, size_t size);
  static Vector Constant(const Value& value, const Type& type, size_t size) {
    return Constant(value, type.representation(), size);
  }

  /// These elements with other NULLs: a byte for each row, 1 or 0 for NULL. Requires: not constant.
  Vector WithValidity(Buffer<uint8_t> validity) &&;
  /// These elements with the NULLs of `other`, which is as long. Requires: neither is constant.
  Vector WithValidityOf(const Vector& other) &&;
  Vector WithoutValidity() &&;
  Vector WithBounds(Bounds bounds) &&;
  Vector WithTightBounds() &&;

  size_t size() const { return size_; }
  Encoding encoding() const { return encoding_; }
  bool is_flat() const { return encoding_ == Encoding::kFlat; }
  bool is_constant() const { return encoding_ == Encoding::kConstant; }
  bool is_dictionary() const { return encoding_ == Encoding::kDictionary; }
  /// Of the values: kString for a dictionary.
  Physical physical() const { return is_dictionary() ? Physical::kString : physical_; }
  Representation representation() const;
  const Bounds& bounds() const { return bounds_; }

  /// Requires: flat or constant, and T is the type of physical().
  template <class T>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  /// 1 for a value and 0 for NULL; no array if there are no NULLs.
  const uint8_t* validity() const { return validity_; }
  bool may_have_nulls() const { return validity_ != nullptr; }
  /// What a vector of views into this one's strings must keep alive.
  const Owner& heap() const { return is_dictionary() ? entries_->heap_ : heap_; }

  /// Require: a dictionary. Vectors with the same `entries()` pointer have comparable codes.
  Vector codes() const;
  const std::shared_ptr<const Vector>& entries() const { return entries_; }

  // One row of any encoding and width: for cold paths.
  bool IsNull(size_t row) const { return validity_ != nullptr && validity_[is_constant() ? 0 : row] == 0; }
  Int128 IntegerAt(size_t row) const;
  double DoubleAt(size_t row) const { return data<double>()[is_constant() ? 0 : row]; }
  const StringRef& StringAt(size_t row) const;
  Value ValueAt(size_t row) const;

  /// Shares the memory.
  Vector Slice(size_t offset, size_t size) const;
  /// The given row, `size` times over, as a constant.
  Vector Repeat(size_t row, size_t size) const;
  /// The given rows, which may repeat and come in any order. Keeps the encoding.
  Vector Take(Selection rows) const;
  Vector Flatten() const;
  /// Flat integers of the given width. Requires: the bounds fit it.
  Vector ToWidth(Physical width) const;

  /// Bytes of the elements and validity, and of the long strings that rows refer to. Reads every string's
  /// length.
  size_t ByteSize() const;

 private:
  template <class T>
  static Vector Flat(Buffer<T> values) {
    Vector vector;
    vector.physical_ = kPhysicalOf<T>;
    vector.size_ = values.size();
    vector.data_ = values.data();
    vector.data_owner_ = std::move(values).TakeOwner();
    return vector;
  }
  /// A flat copy of this vector's description, over new uninitialized elements and no NULLs.
  Vector Blank(size_t size, Physical physical) const;

  Bounds bounds_;
  const void* data_ = nullptr;
  const uint8_t* validity_ = nullptr;
  size_t size_ = 0;
  Physical physical_ = Physical::kInt8;  // Of data_: a dictionary's codes.
  Encoding encoding_ = Encoding::kFlat;
  Owner data_owner_;
  Owner validity_owner_;
  Owner heap_;
  std::shared_ptr<const Vector> entries_;
};

/// Some rows of several columns. It may have rows and no columns.
struct Batch {
  std::vector<Vector> columns;
  size_t rows = 0;

  Batch Slice(size_t offset, size_t size) const;
  Batch Take(Selection selection) const;
  size_t ByteSize() const;
};

/// The parts end to end, flat, at the narrowest width that their bounds allow. String bytes are shared, not
/// copied. Requires: at least one part, all of one representation.
Vector Concatenate(std::span<const Vector> parts);
/// Requires: at least one batch.
Batch Concatenate(std::span<const Batch> parts);

}  // namespace firn
