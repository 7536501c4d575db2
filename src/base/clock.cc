#include "base/clock.h"

#include <ctime>

namespace firn {
namespace {

int64_t Read(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * kNanosPerSecond) + now.tv_nsec;
}

}  // namespace

int64_t Clock::Now() const { return Read(CLOCK_REALTIME) + offset_; }

int64_t MonotonicNanos() { return Read(CLOCK_MONOTONIC); }

}  // namespace firn
