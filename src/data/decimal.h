#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/int128.h"

/// NUMBER values, held as the value times 10^scale. Whatever loses digits rounds half away from zero.
namespace firn {

enum class ParseStatus : uint8_t { kOk, kMalformed, kOutOfRange };

/// Reads `[+-]digits[.digits][e[+-]digits]`, with white space around it, as a NUMBER(precision, scale).
ParseStatus ParseDecimal(std::string_view text, int precision, int scale, Int128& value);

inline constexpr size_t kMaxDecimalChars = 48;

/// Writes exactly `scale` digits after the point, and returns the end. `out` has room for kMaxDecimalChars.
char* WriteDecimal(Int128 value, int scale, char* out);
std::string FormatDecimal(Int128 value, int scale);

/// The decimal digits of `value`, without its sign; 1 for zero.
int CountDigits(Int128 value);

/// None if the result would have more than `precision` digits.
std::optional<Int128> RescaleDecimal(Int128 value, int from_scale, int to_scale, int precision = 38);

/// The nearest double.
double DecimalToDouble(Int128 value, int scale);
/// None for NaN, the infinities, and whatever needs more than `precision` digits.
std::optional<Int128> DoubleToDecimal(double value, int precision, int scale);

}  // namespace firn
