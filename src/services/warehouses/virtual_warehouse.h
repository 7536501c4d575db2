#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/thread.h"
#include "services/warehouses/admission.h"
#include "services/warehouses/fleet.h"
#include "services/warehouses/shared_state.h"
#include "services/warehouses/status.h"
#include "services/warehouses/warehouse_use.h"

namespace firn {

/// A warehouse of the catalog, as one server uses it. A thread of its own runs a WarehouseKeeper, once a
/// second and whenever it is woken. Safe to call from any thread.
///
/// Each `warehouse` argument is the catalog's object in the caller's snapshot.
class VirtualWarehouse {
 public:
  /// `fleet` must outlive this.
  VirtualWarehouse(const Fleet& fleet, ObjectId id);
  ~VirtualWarehouse();

  /// Resumes the warehouse if it may, waits for a turn and for workers, and runs `plan`: again, if a worker
  /// is lost. `queued_timeout_seconds` limits the waiting, unless it is 0.
  QueryResult Run(const Object& warehouse, const PhysicalPlan& plan, QueryControl& control, WarehouseUse& use,
                  int64_t queued_timeout_seconds);

  /// These return whether they changed anything.
  bool Resume();
  bool Suspend();
  void AbortQueries();

  /// Has the keeper look at the catalog and the record again.
  void Wake();
  /// Wakes the keeper and waits for it. Gives the reason, if the provider failed.
  std::string Settle();
  /// Returns once the warehouse is suspended or has all its workers.
  void AwaitSize(const Object& warehouse, const Cancellation& cancellation);

  WarehouseStatus Status(const Object& warehouse);
  /// Whether the keeper has nothing to do.
  bool IsAsleep() const;

 private:
  void Keep();
  /// The number of the round that will next begin.
  uint64_t WakeLocked();
  /// Null unless the first `workers` are ready.
  std::optional<WorkerAddresses> ReadyWorkers(const WarehouseRecord& record, size_t workers) const;
  /// Waits for at least one whole round of the keeper, calling `meanwhile`, which may throw.
  WorkerAddresses AwaitWorkers(const Object& warehouse, FunctionRef<void()> meanwhile);
  WorkerAddresses AwaitReplacement(const Object& warehouse, const Error& loss, FunctionRef<void()> meanwhile);

  const Fleet& fleet_;
  const ObjectId id_;
  SharedState state_;
  Admission admission_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool is_woken_ = false;
  bool is_asleep_ = true;
  bool is_stopping_ = false;
  uint64_t rounds_begun_ = 0;
  uint64_t rounds_ended_ = 0;
  std::optional<Thread> thread_;
};

}  // namespace firn
