#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/clock.h"
#include "base/int128.h"
#include "data/type.h"

/// The proleptic Gregorian calendar, on days and nanoseconds since 1970.
namespace firn {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
inline constexpr int64_t kNanosPerHour = 60 * kNanosPerMinute;

/// Dates and timestamps lie within this many days of 1970: a little over a million years.
inline constexpr int32_t kMaxDays = 400'000'000;

/// Rounds towards minus infinity. Requires: `divisor` > 0.
template <class T>
constexpr T FloorDivide(T value, std::type_identity_t<T> divisor) {
  return (value / divisor) - static_cast<T>(value % divisor < 0);
}
template <class T>
constexpr T FloorRemainder(T value, std::type_identity_t<T> divisor) {
  return value - (FloorDivide(value, divisor) * divisor);
}

struct CivilDate {
  int32_t year = 1970;
  int32_t month = 1;  ///< From 1.
  int32_t day = 1;    ///< From 1.
};

constexpr bool IsLeapYear(int32_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
constexpr int32_t DaysInMonth(int32_t year, int32_t month) {
  return month == 2 ? 28 + static_cast<int32_t>(IsLeapYear(year)) : 30 + ((month + (month / 8)) & 1);
}

// Both conversions count from a 1 March long ago, so that all is unsigned and a leap day ends its year.
inline constexpr uint32_t kShiftYears = 3000 * 400;
inline constexpr uint32_t kShiftDays = (3000 * 146'097) + 719'468;

/// Requires: within kMaxDays.
constexpr CivilDate ToCivil(int32_t days) {
  const uint32_t quarter_days = (4 * (static_cast<uint32_t>(days) + kShiftDays)) + 3;
  const uint32_t century = quarter_days / 146'097;
  const uint32_t in_century = (quarter_days % 146'097) | 3;
  const uint32_t from_march = in_century % 1461 / 4;
  const uint32_t month = ((5 * from_march) + 2) / 153;
  const auto next_year = static_cast<uint32_t>(from_march >= 306);
  return {static_cast<int32_t>((100 * century) + (in_century / 1461) + next_year - kShiftYears),
          static_cast<int32_t>(month + 3 - (12 * next_year)),
          static_cast<int32_t>(from_march - (((153 * month) + 2) / 5) + 1)};
}

/// Requires: a month from 1 to 12, and a year within 1,190,000 of year 0. The day may overrun its month.
constexpr int32_t ToDays(CivilDate date) {
  const auto early = static_cast<uint32_t>(date.month <= 2);
  const uint32_t year = static_cast<uint32_t>(date.year) + kShiftYears - early;
  const uint32_t month = static_cast<uint32_t>(date.month) + (12 * early) - 3;
  const uint32_t days = (365 * year) + (year / 4) - (year / 100) + (year / 400) + (((153 * month) + 2) / 5);
  return static_cast<int32_t>(days - kShiftDays) + date.day - 1;
}

/// Monday is 1 and Sunday 7.
constexpr int32_t IsoWeekday(int32_t days) { return FloorRemainder(days + 3, 7) + 1; }

/// "January" for 1.
constexpr std::string_view MonthName(int32_t month) {
  constexpr const char* kNames[] = {"January", "February", "March",     "April",   "May",      "June",
                                    "July",    "August",   "September", "October", "November", "December"};
  return kNames[month - 1];
}
/// "Monday" for 1.
constexpr std::string_view WeekdayName(int32_t iso_weekday) {
  constexpr const char* kNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                    "Friday", "Saturday", "Sunday"};
  return kNames[iso_weekday - 1];
}

/// A timestamp taken apart.
struct DayAndTime {
  int32_t days = 0;
  int64_t nanos = 0;  ///< Since midnight.
};

constexpr DayAndTime SplitTimestamp(Int128 nanos) {
  const auto narrow = static_cast<int64_t>(nanos);
  if (narrow == nanos) {
    const int64_t rest = narrow % kNanosPerDay;
    return {static_cast<int32_t>(FloorDivide(narrow, kNanosPerDay)), rest < 0 ? rest + kNanosPerDay : rest};
  }
  const Int128 days = FloorDivide(nanos, kNanosPerDay);
  return {static_cast<int32_t>(days), static_cast<int64_t>(nanos - (days * kNanosPerDay))};
}
constexpr Int128 JoinTimestamp(int64_t days, int64_t nanos) { return (Int128{days} * kNanosPerDay) + nanos; }

/// Drops the digits of a TIME's or timestamp's fraction past `scale`.
constexpr Int128 TruncateNanos(Int128 nanos, int scale) {
  constexpr int64_t kUnits[] = {1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                10'000,        1000,        100,        10};
  return scale >= 9 ? nanos : nanos - (SplitTimestamp(nanos).nanos % kUnits[scale]);
}

// A TIMESTAMP_TZ's machine value.
constexpr Int128 PackTimestampTz(Int128 utc_nanos, int32_t offset_minutes) {
  return (utc_nanos << kTzOffsetBits) + offset_minutes + kTzOffsetBias;
}
constexpr Int128 TimestampTzInstant(Int128 packed) { return packed >> kTzOffsetBits; }
constexpr int32_t TimestampTzOffsetMinutes(Int128 packed) {
  return static_cast<int32_t>(packed & ((1 << kTzOffsetBits) - 1)) - kTzOffsetBias;
}

}  // namespace firn
