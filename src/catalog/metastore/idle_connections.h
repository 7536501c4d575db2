#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace firn {

/// Keeps a few connections for reuse. It never makes a caller wait, so that calls may nest.
template <class Connection>
class IdleConnections {
 public:
  /// Null if there is none.
  std::unique_ptr<Connection> Take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  /// Requires: `connection` is in no transaction.
  void Give(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMostIdle) idle_.push_back(std::move(connection));
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

 private:
  static constexpr size_t kMostIdle = 8;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace firn
