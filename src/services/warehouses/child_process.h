#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>

#include "services/warehouses/worker_node.h"

/// A worker that is a child process of the server. Its standard input is a socket to its parent, which
/// carries its set-up, so that no secret is on a command line.
namespace firn {

/// The parent's end.
class ChildWorker {
 public:
  /// Runs this very program as `firn worker --child`. The child dies when the calling thread ends.
  explicit ChildWorker(const WorkerSetup& setup);
  ChildWorker(const ChildWorker&) = delete;
  ChildWorker& operator=(const ChildWorker&) = delete;
  /// Kills the child, and waits for it.
  ~ChildWorker();

  /// Waits until the child listens. Throws errors::kNoWorkers if it does not.
  const std::string& AwaitAddress();
  /// Never waits. Safe to call from any thread.
  void SetMemory(size_t bytes) const;
  size_t threads() const { return threads_; }

 private:
  const std::string host_;
  const size_t threads_;
  std::string address_;
  int socket_ = -1;
  pid_t process_ = 0;
};

/// The child's end: works until the parent goes.
[[noreturn]] void RunAsChildWorker();

}  // namespace firn
