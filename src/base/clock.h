#pragma once

#include <atomic>
#include <cstdint>

namespace firn {

inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosPerDay = 86'400 * kNanosPerSecond;

/// The time of day, as everything that stamps or ages data reads it. Tests move it forward.
class Clock {
 public:
  /// Nanoseconds since 1970, in UTC.
  int64_t Now() const;
  void Advance(int64_t nanos) { offset_ += nanos; }

 private:
  std::atomic<int64_t> offset_ = 0;
};

/// Nanoseconds from an arbitrary start, for measuring how long something took.
int64_t MonotonicNanos();

}  // namespace firn
