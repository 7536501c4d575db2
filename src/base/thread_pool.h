#pragma once

#include <cstddef>
#include <memory>

#include "base/function_ref.h"

namespace firn {

/// The threads that all of a worker's queries share. They change jobs between tasks, and every caller works
/// on its own job, so a short query is never stuck behind a long one.
class ThreadPool {
 public:
  /// `concurrency` counts the calling thread, so 1 starts none.
  explicit ThreadPool(size_t concurrency);
  ~ThreadPool();

  size_t concurrency() const;

  /// Runs `task(index, slot)` for each index below `count`, starting them in order, and waits for them.
  /// `slot` is below concurrency(), and no two tasks of one call hold it at once: it indexes per-thread
  /// state. The first exception stops new tasks and is rethrown. May be called from within a task.
  void ParallelFor(size_t count, FunctionRef<void(size_t index, size_t slot)> task);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
