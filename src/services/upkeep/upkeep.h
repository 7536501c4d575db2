#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace firn {

class Account;

struct UpkeepOptions {
  /// For one rewrite.
  size_t memory_bytes = size_t{128} << 20;
  /// Whether other servers may have the metastore open, so that they must take turns.
  bool shared = false;
  bool start_paused = false;
  /// Ends the sessions that their clients or servers have abandoned. Called before each collection.
  std::function<void()> end_dead_sessions;
};

/// Looks after an account in the background: compacts and reclusters its tables, and collects what has
/// expired. None of it changes what any statement sees. Safe to call from any thread.
class Upkeep {
 public:
  /// `account` must outlive this.
  Upkeep(Account& account, UpkeepOptions options);
  /// Abandons the rewrite in progress.
  ~Upkeep();

  // These are for tests.
  /// Once it returns, nothing is running in the background.
  void SetPaused(bool paused);
  /// Rewrites whatever needs it without the usual waits, then collects once. Throws what goes wrong, other
  /// than giving way to a user. Returns false if it is another server's turn. Call it from a base/thread.h
  /// Thread.
  bool RunNow();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
