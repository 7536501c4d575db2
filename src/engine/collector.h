#pragma once

#include <vector>

#include "engine/operator.h"

namespace firn {

/// Holds the batches pushed to it, charged to the budget, and gives them back in the source's order.
class Collector final : public Consumer {
 public:
  explicit Collector(Execution& execution) : budget_(execution.resources.budget), slots_(execution) {}

  void Push(Batch batch, Task task) override;
  Materialized Finish();

 private:
  struct Slot {
    explicit Slot(MemoryBudget& budget) : memory(budget) {}
    std::vector<std::pair<uint64_t, Batch>> batches;
    MemoryReservation memory;
  };

  MemoryBudget& budget_;
  PerSlot<Slot> slots_;
};

/// All the rows of `node`.
Materialized Collect(const PlanNode& node, const Layout& wanted, Execution& execution);

/// `rows` as one batch of flat vectors, built a column to a thread. `rows` keeps its charge but no batch.
Batch Consolidate(const PlanNode& node, Materialized& rows, const Layout& layout, Execution& execution);

/// Adds to the memory that `node`'s counters report.
void CountMemory(const PlanNode& node, size_t bytes, Execution& execution);

}  // namespace firn
