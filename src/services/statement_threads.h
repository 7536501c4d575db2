#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "base/thread.h"

namespace firn {

/// The threads that statements run on. A thread is started only when none is idle, and is kept.
class StatementThreads {
 public:
  explicit StatementThreads(size_t limit) : limit_(limit) {}
  /// Finishes the jobs, those that have not started too.
  ~StatementThreads();

  /// Runs `job`, which must not throw: at once, unless `limit` others are running.
  void Start(std::function<void()> job);

 private:
  void Work();

  const size_t limit_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;
  size_t busy_ = 0;
  bool stopping_ = false;
  std::vector<Thread> threads_;
};

}  // namespace firn
