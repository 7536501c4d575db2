#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "expr/scalar_function.h"

/// Turns code for one row into a Kernel with one flat loop.
///
/// The code is a callable type. If it has a constructor from `(const Expr& call, const Settings&)`, that runs
/// once for each thread. Its parameters take the call's first arguments, none of them NULL:
///
///   bool, double, Date    the machine value
///   Int128                any type that is held as an integer
///   int64_t               the same, clamped to kLargestCount: for counts and positions
///   std::string_view      text; Binary for BINARY; Octets for either
///
/// It returns one of these or int32_t, or an optional of one for NULL. A returned view must lie within an
/// argument. To make new text it takes an empty `std::string&` last, and returns nothing, or false for NULL.
namespace firn {

struct Date {
  int32_t days;
};
struct Binary : std::string_view {};
struct Octets : std::string_view {};

/// Small enough that a few may be added without overflow.
inline constexpr int64_t kLargestCount = int64_t{1} << 60;

/// Throws unless text of this many characters can exist.
void CheckTextLength(Int128 characters);

/// Keeps what was last made from an argument that seldom changes, such as a format.
template <class T>
class LastMade {
 public:
  template <class Make>
  const T& Get(std::string_view key, Make make) {
    if (!value_ || key != key_) {
      value_.emplace(make());
      key_ = key;
    }
    return *value_;
  }

 private:
  std::string key_;
  std::optional<T> value_;
};

namespace row_kernel {

/// Reads a flat or constant vector of integers at 64 or 128 bits.
class Integers {
 public:
  explicit Integers(const Vector& values);
  Integers(const Integers&) = delete;

  Int128 Exact(size_t row) const { return wide_ != nullptr ? wide_[row & mask_] : narrow_[row & mask_]; }
  int64_t Clamped(size_t row) const {
    const Int128 value = Exact(row);
    if (value < -kLargestCount) return -kLargestCount;
    return value > kLargestCount ? kLargestCount : static_cast<int64_t>(value);
  }

 private:
  Vector widened_;
  Int128 constant_ = 0;
  const int64_t* narrow_ = nullptr;
  const Int128* wide_ = nullptr;
  size_t mask_;
};

template <class T>
class Elements {
 public:
  explicit Elements(const Vector& values)
      : data_(values.data<T>()), mask_(values.is_constant() ? 0 : SIZE_MAX) {}
  const T& operator[](size_t row) const { return data_[row & mask_]; }

 private:
  const T* data_;
  size_t mask_;
};

template <class T>
inline constexpr bool kIsString = std::is_base_of_v<std::string_view, T>;

template <class T>
using ReaderOf =
    std::conditional_t<kIsString<T>, Elements<StringRef>,
                       std::conditional_t<std::is_same_v<T, double>, Elements<double>, Integers>>;

template <class T>
T Read(const ReaderOf<T>& reader, size_t row) {
  if constexpr (kIsString<T>) {
    return T{reader[row].view()};
  } else if constexpr (std::is_same_v<T, double>) {
    return reader[row];
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return reader.Clamped(row);
  } else if constexpr (std::is_same_v<T, Date>) {
    return {static_cast<int32_t>(reader.Exact(row))};
  } else {
    return static_cast<T>(reader.Exact(row));
  }
}

/// The vector being made. Every row is set once.
class Output {
 public:
  /// Views may point into the strings of `args`.
  Output(Physical physical, std::span<const Vector> args, size_t rows);
  ~Output();

  void Set(size_t row, bool value) { At<int8_t>(row) = static_cast<int8_t>(value); }
  void Set(size_t row, int32_t value) { At<int32_t>(row) = value; }
  void Set(size_t row, int64_t value) { At<int64_t>(row) = value; }
  void Set(size_t row, Int128 value) { At<Int128>(row) = value; }
  void Set(size_t row, double value) { At<double>(row) = value; }
  void Set(size_t row, Date value) { At<int32_t>(row) = value.days; }
  void Set(size_t row, std::string_view value) { At<StringRef>(row) = StringRef(value); }
  template <class T>
  void Set(size_t row, const std::optional<T>& value) {
    if (value) {
      Set(row, *value);
    } else {
      SetNull(row);
    }
  }
  void SetNull(size_t row);

  std::string& EmptyText() {
    text_.clear();
    return text_;
  }
  /// Sets the row to a copy of what was written to EmptyText().
  void SetText(size_t row);

  Vector Finish();

 private:
  struct Storage;

  template <class T>
  T& At(size_t row) {
    return static_cast<T*>(data_)[row];
  }

  std::unique_ptr<Storage> storage_;
  void* data_ = nullptr;
  std::string text_;
};

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};

template <class Member>
struct Signature;
template <class Row, class Returned, class... Params>
struct Signature<Returned (Row::*)(Params...)> {
  static constexpr bool kWritesText = (std::is_same_v<Params, std::string&> || ...);
  static constexpr size_t kInputs = sizeof...(Params) - (kWritesText ? 1 : 0);
  static constexpr bool kReturnsNothing = std::is_void_v<Returned>;
  using Result = std::conditional_t<kWritesText, std::string_view, typename Unwrapped<Returned>::Type>;
  template <size_t kIndex>
  using Param = std::tuple_element_t<kIndex, std::tuple<Params...>>;
};
template <class Row, class Returned, class... Params>
struct Signature<Returned (Row::*)(Params...) const> : Signature<Returned (Row::*)(Params...)> {};

template <class Row>
using SignatureOf = Signature<decltype(&Row::operator())>;

template <class Row, class Indexes = std::make_index_sequence<SignatureOf<Row>::kInputs>>
class Loop;
template <class Row, size_t... kIndex>
class Loop<Row, std::index_sequence<kIndex...>> final : public Kernel {
 public:
  Loop(const Expr& call, const Settings& settings) : row_(MakeRow(call, settings)) {}

  Vector Run(std::span<const Vector> args, size_t rows) override {
    using Result = typename Shape::Result;
    Output output(kIsString<Result> ? Physical::kString : kPhysicalOf<Result>, args, rows);
    Fill(output, rows, ReaderOf<Param<kIndex>>(args[kIndex])...);
    return output.Finish();
  }

 private:
  using Shape = SignatureOf<Row>;
  template <size_t kAt>
  using Param = typename Shape::template Param<kAt>;

  static Row MakeRow(const Expr& call, const Settings& settings) {
    if constexpr (std::is_default_constructible_v<Row>) {
      return Row();
    } else {
      return Row(call, settings);
    }
  }

  void Fill(Output& output, size_t rows, const ReaderOf<Param<kIndex>>&... readers) {
    for (size_t i = 0; i < rows; ++i) {
      if constexpr (!Shape::kWritesText) {
        output.Set(i, row_(Read<Param<kIndex>>(readers, i)...));
      } else if constexpr (Shape::kReturnsNothing) {
        row_(Read<Param<kIndex>>(readers, i)..., output.EmptyText());
        output.SetText(i);
      } else if (row_(Read<Param<kIndex>>(readers, i)..., output.EmptyText())) {
        output.SetText(i);
      } else {
        output.SetNull(i);
      }
    }
  }

  Row row_;
};

/// A function as a callable type.
template <auto kFunction>
struct Calls;
template <class Returned, class... Params, Returned (*kFunction)(Params...)>
struct Calls<kFunction> {
  Returned operator()(Params... params) const { return kFunction(params...); }
};

}  // namespace row_kernel
}  // namespace firn
