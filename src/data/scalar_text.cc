#include "data/scalar_text.h"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

#include "base/ascii.h"

namespace firn {
namespace {

constexpr size_t kMaxDoubleChars = 32;

}  // namespace

std::optional<double> ParseDouble(std::string_view text) {
  text = TrimSpace(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (text.ends_with(')')) return std::nullopt;  // C's "nan(payload)".
  return value;
}

std::string FormatDouble(double value) {
  if (std::isnan(value)) return "NaN";
  // Nine digits follow the point for as long as fifteen digits allow it.
  int digits = 10;
  for (int limit = 10; digits < 15 && std::abs(value) >= limit; limit *= 10) ++digits;
  char text[kMaxDoubleChars];
  return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::general, digits).ptr};
}

std::string FormatDoubleExactly(double value) {
  if (std::isnan(value)) return "NaN";
  char text[kMaxDoubleChars];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

std::optional<bool> ParseBoolean(std::string_view text) {
  text = TrimSpace(text);
  for (const std::string_view word : {"true", "1", "t", "yes", "y", "on"}) {
    if (EqualsIgnoringCase(text, word)) return true;
  }
  for (const std::string_view word : {"false", "0", "f", "no", "n", "off"}) {
    if (EqualsIgnoringCase(text, word)) return false;
  }
  return std::nullopt;
}

}  // namespace firn
