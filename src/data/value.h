#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/int128.h"

namespace firn {

class Reader;
class Writer;

/// One value, for literals, statistics and small results; never on a query's per-row path.
/// It holds only the machine value: its Type (see data/type.h) is kept beside it.
class Value {
 public:
  /// NULL.
  Value() = default;
  static Value Integer(Int128 value) { return {Kind::kInteger, value, 0, {}}; }
  static Value Boolean(bool value) { return Integer(value ? 1 : 0); }
  static Value Double(double value) { return {Kind::kDouble, 0, value, {}}; }
  static Value String(std::string value) { return {Kind::kString, 0, 0, std::move(value)}; }

  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_integer() const { return kind_ == Kind::kInteger; }
  bool is_double() const { return kind_ == Kind::kDouble; }
  bool is_string() const { return kind_ == Kind::kString; }

  Int128 integer() const { return integer_; }
  bool boolean() const { return integer_ != 0; }
  double real() const { return real_; }
  const std::string& string() const { return string_; }

  /// Negative, zero or positive, for two values of one type: NaN is above all numbers, NULL above all.
  int Compare(const Value& other) const;
  bool operator==(const Value& other) const { return kind_ == other.kind_ && Compare(other) == 0; }
  uint64_t Hash() const;

 private:
  enum class Kind : uint8_t { kNull, kInteger, kDouble, kString };

  Value(Kind kind, Int128 integer, double real, std::string string)
      : integer_(integer), string_(std::move(string)), real_(real), kind_(kind) {}

  friend void Save(Writer& writer, const Value& value);
  friend void Load(Reader& reader, Value& value);

  Int128 integer_ = 0;
  std::string string_;
  double real_ = 0;
  Kind kind_ = Kind::kNull;
};

/// SQL's order of doubles: NaN equals NaN and is above infinity; the two zeros are equal.
inline int CompareDoubles(double a, double b) {
  if (a < b) return -1;
  if (a > b) return 1;
  return static_cast<int>(__builtin_isnan(a)) - static_cast<int>(__builtin_isnan(b));
}

}  // namespace firn
