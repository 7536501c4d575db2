#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "data/binary_encoding.h"
#include "data/decimal.h"
#include "data/time_format.h"
#include "data/time_zone.h"
#include "data/type.h"
#include "data/value.h"

/// SQL values of any scalar type to and from text, as casts, loading and the shell need them.
namespace firn {

class VectorBuilder;

/// Session parameters by upper-case name. One that is absent has Snowflake's default.
using TextParameters = std::map<std::string, std::string, std::less<>>;

/// The zone that TIMEZONE names.
const TimeZone& SessionTimeZone(const TextParameters& parameters);

/// Reads text as values of one type. Safe to use from any thread.
class ValueParser {
 public:
  /// `format` is a model for a date, time or timestamp, or HEX, BASE64 or UTF8 for BINARY. If it is empty,
  /// the session's input format applies. Other types ignore it.
  ValueParser(const Type& type, const TextParameters& parameters, std::string_view format = {});

  /// Appends the value to `out`, a builder of this type, if the status is kOk. Text is checked for its length
  /// (kOutOfRange), but must be valid UTF-8 already.
  ParseStatus Append(std::string_view text, VectorBuilder& out) const;
  /// Requires: a type that is held as an integer.
  ParseStatus ParseInteger(std::string_view text, Int128& value) const;
  /// Throws the Failure.
  Value Parse(std::string_view text) const;

  /// Snowflake's error for `text`, which gave `status`.
  Error Failure(std::string_view text, ParseStatus status) const;

 private:
  std::optional<Int128> ParseTemporal(std::string_view text) const;
  Int128 FromWallTime(const WallTime& time) const;

  Type type_;
  std::string model_;
  std::optional<TimeFormat> format_;  // None for AUTO.
  BinaryFormat binary_format_ = BinaryFormat::kHex;
  const TimeZone* zone_ = nullptr;
  int32_t century_start_ = 1970;
};

/// Writes values of one type as a cast to text does. Each Print appends to `out`; use the one that matches
/// the type's representation. Safe to use from any thread.
class ValuePrinter {
 public:
  /// `format` is as for ValueParser; if it is empty, the session's output format applies.
  ValuePrinter(const Type& type, const TextParameters& parameters, std::string_view format = {});

  void PrintInteger(Int128 value, std::string& out) const;
  void PrintString(std::string_view value, std::string& out) const;
  /// Any value but NULL.
  void Print(const Value& value, std::string& out) const;

 private:
  Type type_;
  std::optional<TimeFormat> format_;
  BinaryFormat binary_format_ = BinaryFormat::kHex;
  const TimeZone* zone_ = nullptr;
};

/// One value for display; "NULL" for NULL. For many, make a ValuePrinter once.
std::string FormatValue(const Value& value, const Type& type, const TextParameters& parameters = {});

}  // namespace firn
