#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/function_ref.h"

namespace firn {

/// The statements that one server runs on a warehouse, and those that wait for their turn. They start in the
/// order that they came, `level` at a time. While a long one runs, as many short ones again may pass the
/// queue. Safe to call from any thread.
class Admission {
 public:
  struct Statement {
    Cancellation* cancellation = nullptr;
    size_t workers = 0;  ///< Those that it needs from the provider.
    bool is_short = false;
  };

  struct Load {
    uint32_t workers = 0;  ///< The most that any statement needs.
    uint32_t running = 0;
    uint32_t queued = 0;
    int64_t last_used = 0;  ///< When a statement last came or went.
  };

  class Seat;

  /// `clock` must outlive this.
  explicit Admission(const Clock& clock) : clock_(clock) {}

  void SetLevel(size_t level);
  Load load() const;
  /// Cancels the statements that came before `time`.
  void CancelBefore(int64_t time);

 private:
  enum class Lane : uint8_t { kQueue, kMain, kExpress };
  struct Entry : Statement {
    int64_t arrived = 0;
    int64_t started = 0;
    Lane lane = Lane::kQueue;
  };

  void AdmitWaiting();

  const Clock& clock_;
  mutable std::mutex mutex_;
  std::condition_variable admitted_;
  size_t level_ = 1;
  int64_t last_used_ = 0;
  std::list<Entry> entries_;
};

/// A statement's place, in the queue and then among those that run.
class Admission::Seat {
 public:
  Seat(Admission& admission, const Statement& statement);
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat();

  /// Returns once the statement may run. Until then it calls `meanwhile` often, which may throw.
  void Await(FunctionRef<void()> meanwhile);

 private:
  Admission& admission_;
  std::list<Entry>::iterator entry_;
};

}  // namespace firn
