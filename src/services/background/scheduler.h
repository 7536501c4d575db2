#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/cancellation.h"
#include "base/function_ref.h"
#include "catalog/snapshot.h"

namespace firn {

class Account;

/// A kind of object in a schema that does work by itself. scheduled_kinds.cc lists them.
struct ScheduledKind {
  ObjectKind kind = ObjectKind::kTask;
  /// The time, after `last` and no later than the snapshot's, for which a run is due; none if none is. `last`
  /// is what it gave for the run before, on whichever server, or 0. It is asked every second.
  std::optional<int64_t> (*due)(Account& account, const Snapshot& snapshot, const Object& object,
                                int64_t last) = nullptr;
  /// Does the run, on a thread of its own. What it throws is logged.
  void (*run)(Account& account, const Object& object, int64_t due) = nullptr;
};

std::span<const ScheduledKind> ScheduledKinds();

/// Starts the runs that fall due. Among all of an account's servers each starts at most once, and an object
/// has one run at a time. Safe to call from any thread.
class Scheduler {
 public:
  /// `shared` says whether other servers may use the metastore. `account` must outlive this.
  Scheduler(Account& account, bool shared);
  /// Cancels the account's statements until every run has ended.
  ~Scheduler();

  /// Does `work` as a run of `object`, on this thread, once no other is in progress.
  void RunInTurn(ObjectId object, const Cancellation& cancellation, FunctionRef<void()> work);
  /// Likewise in the background. What `work` throws is logged.
  void Queue(ObjectId object, std::function<void()> work);

  /// For tests: starts what is due, and waits until this server runs nothing.
  void RunDue();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
