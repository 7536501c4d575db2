#pragma once

#include <cstdint>
#include <string>

#include "base/fields.h"

namespace firn {

/// Stored in the catalog: never renumber. The comments say how a value is held in a Vector or a Value.
enum class TypeId : uint8_t {
  kNull,          ///< The type of a bare NULL until its context gives it one. An integer, always NULL.
  kBoolean,       ///< The integer 0 or 1; in a vector, always 8 bits wide.
  kNumber,        ///< An integer: the value times 10^scale.
  kFloat,         ///< A double.
  kText,          ///< A string of valid UTF-8.
  kBinary,        ///< A string.
  kDate,          ///< An integer: days since 1970.
  kTime,          ///< An integer: nanoseconds since midnight, whatever the scale.
  kTimestampNtz,  ///< An integer: wall-clock nanoseconds since 1970, whatever the scale.
  kTimestampLtz,  ///< An integer: UTC nanoseconds since 1970, whatever the scale.
  kTimestampTz,   ///< An integer: (UTC nanoseconds << kTzOffsetBits) + offset minutes + kTzOffsetBias.
  kVariant,       ///< A string in Firn's binary encoding, as are the next two.
  kObject,
  kArray,
};

/// Which of the three kinds of machine value holds a type.
enum class Representation : uint8_t { kInteger, kDouble, kString };

inline constexpr int kMaxPrecision = 38;
inline constexpr int kMaxScale = 37;
inline constexpr uint32_t kMaxTextLength = 16'777'216;
inline constexpr uint32_t kMaxBinaryLength = 8'388'608;
inline constexpr int kTzOffsetBits = 12;
inline constexpr int kTzOffsetBias = 1440;

/// A SQL type. It says nothing of physical width, which each vector chooses for itself.
struct Type {
  TypeId id = TypeId::kNull;
  uint8_t precision = 0;   ///< NUMBER.
  uint8_t scale = 0;       ///< NUMBER, TIME and timestamps.
  uint32_t length = 0;     ///< Characters of text; bytes of BINARY.
  uint64_t collation = 0;  ///< Of text, as data/collation.h packs it; 0 for none.
  FIRN_FIELDS(id, precision, scale, length, collation)

  static constexpr Type Null() { return {}; }
  static constexpr Type Boolean() { return {TypeId::kBoolean}; }
  static constexpr Type Number(int precision = kMaxPrecision, int scale = 0) {
    return {TypeId::kNumber, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
  }
  static constexpr Type Float() { return {TypeId::kFloat}; }
  static constexpr Type Text(uint32_t length = kMaxTextLength) { return {TypeId::kText, 0, 0, length}; }
  static constexpr Type Binary(uint32_t length = kMaxBinaryLength) { return {TypeId::kBinary, 0, 0, length}; }
  static constexpr Type Date() { return {TypeId::kDate}; }
  static constexpr Type Time(int scale = 9) { return {TypeId::kTime, 0, static_cast<uint8_t>(scale)}; }
  static constexpr Type Timestamp(TypeId id = TypeId::kTimestampNtz, int scale = 9) {
    return {id, 0, static_cast<uint8_t>(scale)};
  }
  static constexpr Type Variant() { return {TypeId::kVariant}; }
  static constexpr Type Object() { return {TypeId::kObject}; }
  static constexpr Type Array() { return {TypeId::kArray}; }

  constexpr bool is_numeric() const { return id == TypeId::kNumber || id == TypeId::kFloat; }
  constexpr bool is_timestamp() const { return id >= TypeId::kTimestampNtz && id <= TypeId::kTimestampTz; }
  constexpr bool is_semi_structured() const { return id >= TypeId::kVariant && id <= TypeId::kArray; }
  constexpr Representation representation() const {
    if (id == TypeId::kFloat) return Representation::kDouble;
    if (id == TypeId::kText || id == TypeId::kBinary || is_semi_structured()) return Representation::kString;
    return Representation::kInteger;
  }

  /// As DESCRIBE TABLE writes it: "NUMBER(38,0)", "VARCHAR(16777216)", "TIMESTAMP_NTZ(9)".
  std::string ToString() const;

  bool operator==(const Type&) const = default;
};

}  // namespace firn
