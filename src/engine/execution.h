#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "base/thread_pool.h"
#include "data/vector.h"
#include "engine/profile.h"
#include "plan/outcome.h"
#include "plan/plan.h"

namespace firn {

class ColumnCache;
class JoinFilter;
class ObjectStore;

/// Shared between a running statement and those who watch or stop it.
struct QueryControl {
  Cancellation cancellation;
  /// Table rows that scans have been given, and have finished with.
  std::atomic<uint64_t> rows_to_scan = 0;
  std::atomic<uint64_t> rows_scanned = 0;
  /// It is waiting for a lock.
  std::atomic<bool> blocked = false;
};

/// What a worker lends to the queries that it runs.
struct WorkerResources {
  ThreadPool& pool;
  MemoryBudget& budget;
  ColumnCache& cache;
  ObjectStore& store;
};

/// One worker's view of the others, for one query. Safe to call from any thread.
class Peers {
 public:
  virtual ~Peers() = default;

  virtual size_t rank() const = 0;
  virtual size_t workers() const = 0;
  /// The rank of the worker whose cache a file belongs in.
  virtual size_t OwnerOf(const FileId& file) const = 0;

  /// Sends rows of `fragment`. One sender's batches are received in the order of their `sequence`.
  virtual void Send(uint32_t fragment, size_t to, uint64_t sequence, const Batch& batch) = 0;
  /// Says that this worker will send no more of `fragment`.
  virtual void FinishSending(uint32_t fragment) = 0;
  /// Waits until all senders have finished `fragment`, and gives what they sent here.
  virtual std::vector<Batch> Receive(uint32_t fragment) = 0;
};

/// Rows held in memory, and their charge.
struct Materialized {
  std::vector<Batch> batches;
  std::vector<MemoryReservation> memory;
};

struct SharedResult {
  std::vector<Column> layout;
  Materialized rows;
};

/// One worker's share of one query. Only the thread that runs the plan changes it.
struct Execution {
  Execution(const PhysicalPlan& plan, WorkerResources resources, Peers& peers, QueryControl& control)
      : plan(plan),
        resources(resources),
        peers(peers),
        control(control),
        profile(resources.pool.concurrency()) {}

  const Settings& settings() const { return plan.settings; }
  size_t slots() const { return resources.pool.concurrency(); }
  /// Whether this worker scans `file` in the running fragment.
  bool Owns(const FileId& file) const { return !on_all_workers || peers.OwnerOf(file) == peers.rank(); }

  const PhysicalPlan& plan;
  WorkerResources resources;
  Peers& peers;
  QueryControl& control;
  Profile profile;
  Outcome outcome;

  /// Of the running fragment.
  bool on_all_workers = false;
  const PlanNode* running_node = nullptr;
  uint64_t next_morsel = 0;
  std::map<uint32_t, std::shared_ptr<const JoinFilter>> join_filters;
  std::map<uint32_t, SharedResult> shared_results;
};

/// Runs this worker's fragments in order. Gives the query's rows on the first worker, and none on the others.
Materialized RunPlan(Execution& execution);

}  // namespace firn
