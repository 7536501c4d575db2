#include "base/cancellation.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/error_codes.h"

namespace firn {

void Cancellation::SetTimeout(int64_t seconds) {
  timeout_seconds_ = seconds;
  deadline_ = MonotonicNanos() + (seconds * kNanosPerSecond);
}

void Cancellation::Check() const {
  if (canceled_) throw Error(errors::kCanceled, "SQL execution canceled");
  if (const int64_t deadline = deadline_; deadline != 0 && MonotonicNanos() > deadline) {
    throw Error(
        errors::kStatementTimeout,
        fmt::format("Statement reached its statement or warehouse timeout of {} second(s) and was canceled.",
                    timeout_seconds_.load()));
  }
}

}  // namespace firn
