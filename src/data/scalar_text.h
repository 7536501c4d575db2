#pragma once

#include <optional>
#include <string>
#include <string_view>

/// FLOAT and BOOLEAN values as text. The readers allow white space around a value.
namespace firn {

/// Also reads `NaN`, `inf` and `infinity`, in any case.
std::optional<double> ParseDouble(std::string_view text);
/// As a cast to text writes it: ten to fifteen significant digits by its size, `NaN`, `inf` and `-inf`.
std::string FormatDouble(double value);
/// The shortest text that reads back as the same value.
std::string FormatDoubleExactly(double value);

/// `true t yes y on 1` and `false f no n off 0`, in any case.
std::optional<bool> ParseBoolean(std::string_view text);

}  // namespace firn
