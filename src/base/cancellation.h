#pragma once

#include <atomic>
#include <cstdint>

namespace firn {

/// Asks a running statement to stop. Whatever loops or waits on a statement's behalf calls Check.
class Cancellation {
 public:
  void Cancel() { canceled_ = true; }
  /// Makes Check fail once `seconds` have passed from now.
  void SetTimeout(int64_t seconds);

  /// Throws errors::kCanceled or errors::kStatementTimeout if the statement should stop.
  void Check() const;

 private:
  std::atomic<bool> canceled_ = false;
  std::atomic<int64_t> timeout_seconds_ = 0;
  std::atomic<int64_t> deadline_ = 0;
};

}  // namespace firn
