#include "engine/collector.h"

#include <algorithm>
#include <utility>

namespace firn {

void Collector::Push(Batch batch, Task task) {
  Slot& slot = slots_.Get(task.slot, budget_);
  slot.memory.Grow(batch.ByteSize() + (sizeof(Vector) * (batch.columns.size() + 1)));
  slot.batches.emplace_back(task.morsel, std::move(batch));
}

Materialized Collector::Finish() {
  Materialized rows;
  std::vector<std::pair<uint64_t, Batch*>> order;
  for (Slot* slot : slots_.All()) {
    for (auto& [morsel, batch] : slot->batches) order.emplace_back(morsel, &batch);
    rows.memory.push_back(std::move(slot->memory));
  }
  // One morsel's batches lie in one slot's array, in order, so their addresses break ties.
  std::ranges::sort(order);
  rows.batches.reserve(order.size());
  for (const auto& [morsel, batch] : order) rows.batches.push_back(std::move(*batch));
  return rows;
}

Materialized Collect(const PlanNode& node, const Layout& wanted, Execution& execution) {
  Collector collector(execution);
  Run(node, wanted, collector, execution);
  return collector.Finish();
}

Batch Consolidate(const PlanNode& node, Materialized& rows, const Layout& layout, Execution& execution) {
  if (rows.batches.empty()) return NullBatch(layout, 0);
  Batch all{.columns = std::vector<Vector>(layout.size())};
  for (const Batch& batch : rows.batches) all.rows += batch.rows;
  if (all.rows > INT32_MAX)
    throw NotImplemented("more than 2^31 rows in one worker's join table, sort or window");
  const auto join_column = [&](size_t column, size_t) {
    std::vector<Vector> parts;
    parts.reserve(rows.batches.size());
    for (Batch& batch : rows.batches) parts.push_back(std::move(batch.columns[column]));
    all.columns[column] = Concatenate(parts);
  };
  if (all.rows > 8 * kBatchRows) {
    ForEachPart(node, layout.size(), execution, join_column);
  } else {
    for (size_t column = 0; column < layout.size(); ++column) join_column(column, 0);
  }
  rows.batches.clear();
  for (const MemoryReservation& memory : rows.memory) CountMemory(node, memory.bytes(), execution);
  return all;
}

void CountMemory(const PlanNode& node, size_t bytes, Execution& execution) {
  execution.profile.Of(node.id).front().memory_bytes += bytes;
}

}  // namespace firn
