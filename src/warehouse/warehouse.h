#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/vector.h"
#include "engine/execution.h"
#include "plan/outcome.h"
#include "plan/plan.h"
#include "warehouse/worker.h"

namespace firn {

class ObjectStore;

struct WarehouseOptions {
  size_t workers = 1;
  /// For all the workers together.
  size_t threads = 1;
  size_t memory_bytes = size_t{1} << 30;
  /// Where the workers keep their disk caches. If empty, they keep none.
  std::string cache_folder;
};

/// Workers in this process. Several talk as they would across a network, in serialised plans and rows.
/// Safe to call from any thread.
class Warehouse {
 public:
  /// `store` is the account's part of the object store, and must outlive this.
  Warehouse(const WarehouseOptions& options, ObjectStore& store);
  ~Warehouse();

  /// The number of workers that plans must be fragmented for.
  size_t workers() const;
  /// For all the workers together.
  void SetMemory(size_t bytes);

  /// Runs `plan` to its end. Call it from a base/thread.h Thread: deep plans need the stack.
  QueryResult Run(const PhysicalPlan& plan, QueryControl& control);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
