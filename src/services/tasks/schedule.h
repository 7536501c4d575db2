#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "data/time_zone.h"

namespace firn {

/// A task's SCHEDULE: '5 MINUTES', or 'USING CRON 0 9 * * MON-FRI Europe/Oslo'. Times are UTC nanoseconds.
class Schedule {
 public:
  /// Throws if `text` is neither.
  explicit Schedule(std::string_view text);

  /// The first time later than `after`. Intervals count from `origin`. None if there is never one.
  std::optional<int64_t> Next(int64_t origin, int64_t after) const;
  /// The last time later than `after`, and no later than `now`.
  std::optional<int64_t> Latest(int64_t origin, int64_t after, int64_t now) const;

 private:
  using Values = std::bitset<64>;

  bool ReadInterval(std::string_view text);
  bool ReadCron(std::string_view text);
  bool IsRunDay(int32_t days) const;

  int64_t interval_ = 0;  // Or else the rest.
  const TimeZone* zone_ = nullptr;
  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;  // From 0 for Sunday.
  bool last_day_ = false;
  bool last_weekday_ = false;
  bool either_day_ = false;  // Both kinds of day are given, and one suffices.
};

}  // namespace firn
