#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/int128.h"

/// Dates and times as text, by format models such as `YYYY-MM-DD"T"HH24:MI:SS.FF3 TZH:TZM`.
/// data/value_text.h has the same for whole SQL values, which is what most callers want.
namespace firn {

/// A reading of a calendar and a clock.
struct WallTime {
  int32_t days = 0;               ///< Since 1970.
  int64_t nanos = 0;              ///< Since midnight.
  std::optional<int32_t> offset;  ///< Seconds east of UTC.
  std::string_view zone_name;     ///< For printing TZD.
};

/// A compiled format model. Any text is one: what is not an element stands for itself.
class TimeFormat {
 public:
  explicit TimeFormat(std::string_view model);

  /// Two-digit years fall in the hundred years from `century_start`.
  std::optional<WallTime> Parse(std::string_view text, int32_t century_start = 1970) const;
  /// Appends to `out`. A bare FF prints `scale` digits.
  void Print(const WallTime& time, int scale, std::string& out) const;

  enum class Element : uint8_t;
  struct Step {
    Element element;
    int8_t detail;  ///< A literal's character, or FF's digits (negative if it has none).
  };

 private:
  std::vector<Step> steps_;
};

/// Reads a date, perhaps with a time and an offset, in any of the forms that AUTO detects other than an
/// epoch.
std::optional<WallTime> DetectTimestamp(std::string_view text);
/// Reads a time of day likewise, as nanoseconds since midnight.
std::optional<int64_t> DetectTime(std::string_view text);
/// Reads digits as time since 1970, in the unit that their size suggests. Gives UTC nanoseconds.
std::optional<Int128> DetectEpoch(std::string_view text);

}  // namespace firn
