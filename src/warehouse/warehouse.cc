#include "warehouse/warehouse.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

#include "base/serial.h"
#include "base/thread.h"
#include "storage/column_cache.h"
#include "warehouse/local_exchange.h"

namespace firn {
namespace {

constexpr uint64_t kDiskCacheBytes = uint64_t{32} << 30;

struct Worker {
  Worker(const WarehouseOptions& options, size_t rank, ObjectStore& store)
      : pool(std::max<size_t>(options.threads / options.workers, 1)),
        budget(options.memory_bytes / options.workers),
        cache(store, budget,
              options.cache_folder.empty() ? "" : options.cache_folder + "/" + std::to_string(rank),
              kDiskCacheBytes / options.workers),
        store(store) {}

  QueryResult Run(const PhysicalPlan& plan, Peers& peers, QueryControl& control) {
    Execution execution(plan, {pool, budget, cache, store}, peers, control);
    Materialized rows = RunPlan(execution);
    return {std::move(rows.batches), std::move(execution.outcome)};
  }

  ThreadPool pool;
  MemoryBudget budget;
  ColumnCache cache;
  ObjectStore& store;
};

}  // namespace

struct Warehouse::State {
  std::deque<Worker> workers;
};

Warehouse::Warehouse(const WarehouseOptions& options, ObjectStore& store)
    : state_(std::make_unique<State>()) {
  for (size_t rank = 0; rank < options.workers; ++rank) state_->workers.emplace_back(options, rank, store);
}

Warehouse::~Warehouse() = default;

size_t Warehouse::workers() const { return state_->workers.size(); }

QueryResult Warehouse::Run(const PhysicalPlan& plan, QueryControl& control) {
  std::vector<MemoryBudget*> budgets;
  for (Worker& worker : state_->workers) budgets.push_back(&worker.budget);
  LocalExchange exchange(budgets);
  // With several workers, each sees the plan only as another process would.
  const std::string plan_bytes = workers() > 1 ? Serialize(plan) : "";

  std::vector<QueryResult> results(workers());
  std::once_flag first_failure;
  std::exception_ptr failure;
  const auto run = [&](size_t rank) {
    try {
      LocalExchange::Endpoint peers(exchange, rank);
      Worker& worker = state_->workers[rank];
      results[rank] = workers() > 1 ? worker.Run(Deserialize<PhysicalPlan>(plan_bytes), peers, control)
                                    : worker.Run(plan, peers, control);
    } catch (...) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      exchange.Abort();
    }
  };
  {
    std::vector<Thread> others;
    for (size_t rank = 1; rank < workers(); ++rank) others.emplace_back([&run, rank] { run(rank); });
    run(0);
  }
  if (failure) std::rethrow_exception(failure);
  for (size_t rank = 1; rank < workers(); ++rank) results[0].outcome.Merge(std::move(results[rank].outcome));
  return std::move(results[0]);
}

}  // namespace firn
