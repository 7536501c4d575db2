#pragma once

#include <array>
#include <cstdint>

#include "data/calendar.h"

namespace firn {

/// Nanoseconds as units of 10^-scale seconds, in which drivers take times and timestamps. Rounds down.
inline Int128 NanosToUnits(Int128 nanos, int scale) {
  static constexpr std::array<int64_t, 10> kNanosPerUnit = {
      1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1'000, 100, 10, 1};
  const auto narrow = static_cast<int64_t>(nanos);
  if (narrow == nanos) return FloorDivide(narrow, kNanosPerUnit[scale]);
  return FloorDivide(nanos, kNanosPerUnit[scale]);
}

}  // namespace firn
