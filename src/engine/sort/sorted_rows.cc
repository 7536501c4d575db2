#include "engine/sort/sorted_rows.h"

#include <algorithm>
#include <utility>

#include "engine/collector.h"
#include "engine/operators.h"
#include "engine/projection.h"
#include "expr/comparison.h"
#include "plan/relational.h"

namespace firn {
namespace {

/// Past this limit, sorting everything is no slower than pruning again and again.
constexpr uint64_t kLargestTopK = 1 << 20;

/// Keeps, on each thread, little more than the best `limit` rows. Once it has that many, the worst one's
/// first key turns most rows away unsorted.
class TopK final : public Consumer {
 public:
  TopK(std::span<const SortKey> keys, uint64_t limit, Execution& execution)
      : keys_(keys),
        limit_(limit),
        budget_(execution.resources.budget),
        slots_(execution),
        can_compete_(
            MakeCompareKernel(keys[0].descending ? CompareOp::kGreaterEqual : CompareOp::kLessEqual)) {}

  void Push(Batch batch, Task task) override {
    Slot& slot = slots_.Get(task.slot, budget_);
    if (slot.threshold) batch = batch.Take(View(Contenders(batch.columns[0].Flatten(), *slot.threshold)));
    if (batch.rows == 0) return;
    slot.rows += batch.rows;
    slot.memory.Grow(batch.ByteSize());
    slot.batches.push_back(std::move(batch));
    if (slot.rows >= std::max<uint64_t>(2 * limit_, kBatchRows / 2)) Prune(slot);
  }

  Materialized Finish() {
    Materialized kept;
    for (Slot* slot : slots_.All()) {
      std::ranges::move(slot->batches, std::back_inserter(kept.batches));
      kept.memory.push_back(std::move(slot->memory));
    }
    return kept;
  }

 private:
  struct Slot {
    explicit Slot(MemoryBudget& budget) : memory(budget) {}
    std::vector<Batch> batches;
    size_t rows = 0;
    std::optional<Vector> threshold;
    MemoryReservation memory;
  };

  SelectionBuffer Contenders(const Vector& values, const Vector& threshold) const {
    const Vector sides[] = {values, threshold.Slice(0, values.size())};
    const Mask mask = TrueMask(can_compete_->Run(sides, values.size()));
    if (const uint8_t* valid = values.validity()) {
      for (size_t row = 0; row < mask.size(); ++row)
        mask[row] = valid[row] != 0 ? mask[row] : keys_[0].nulls_first;
    }
    return Select(mask);
  }

  void Prune(Slot& slot) const {
    const Batch all = Concatenate(slot.batches);
    Batch best = all.Take(View(RowOrder(keys_, all.columns, all.rows).First(limit_)));
    for (Vector& column : best.columns) column = Detached(column);
    if (!best.columns[0].IsNull(best.rows - 1)) slot.threshold = best.columns[0].Repeat(best.rows - 1, 1);
    slot.rows = best.rows;
    slot.memory.Resize(best.ByteSize());
    slot.batches = {std::move(best)};
  }

  /// A copy that does not keep the discarded rows' strings alive.
  static Vector Detached(const Vector& column) {
    if (column.physical() != Physical::kString) return column;
    auto heap = std::make_shared<StringHeap>();
    Buffer<StringRef> copies(column.size());
    for (size_t row = 0; row < column.size(); ++row) copies[row] = heap->Add(column.StringAt(row).view());
    return Vector::Strings(std::move(copies), std::move(heap)).WithValidityOf(column);
  }

  std::span<const SortKey> keys_;
  uint64_t limit_;
  MemoryBudget& budget_;
  PerSlot<Slot> slots_;
  std::unique_ptr<Kernel> can_compete_;  // Keeps no state, so threads share it.
};

}  // namespace

SortedRows::SortedRows(const PlanNode& node, std::span<const SortKey> keys,
                       const std::vector<ExprPtr>& carried, std::optional<uint64_t> limit,
                       Execution& execution)
    : key_count_(keys.size()) {
  std::vector<ExprPtr> exprs;
  for (const SortKey& key : keys) exprs.push_back(key.value);
  exprs.insert(exprs.end(), carried.begin(), carried.end());
  const auto collect = [&](auto&& consumer) {
    RunProjected(node.input(), exprs, consumer, execution);
    return consumer.Finish();
  };
  const bool is_top_k = limit && *limit > 0 && *limit <= kLargestTopK && !keys.empty();
  collected_ = is_top_k ? collect(TopK(keys, *limit, execution)) : collect(Collector(execution));
  rows_ = Consolidate(node, collected_, LayoutOf(exprs), execution);

  // A prefix, a partition number and two row numbers.
  collected_.memory.emplace_back(execution.resources.budget).Grow(rows_.rows * 18);
  comparator_.emplace(keys, rows_.columns, rows_.rows);
  order_ = is_top_k ? comparator_->First(*limit) : comparator_->All(node, execution);
  if (limit && *limit < order_.size()) order_.Truncate(*limit);
}

void SortedRows::ForEachBatch(const PlanNode& node, const Consumer& out, Execution& execution,
                              FunctionRef<void(size_t, Selection, Task)> push) const {
  ForEachMorsel(node, (order_.size() + kBatchRows - 1) / kBatchRows, out, execution,
                [&](size_t index, Task task) {
                  const size_t first = index * kBatchRows;
                  push(first, order().subspan(first, std::min(kBatchRows, order_.size() - first)), task);
                });
}

void RunSort(const SortNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  const SortedRows sorted(node, node.keys, ColumnsOf(wanted), node.limit, execution);
  sorted.ForEachBatch(node, out, execution, [&](size_t, Selection rows, Task task) {
    Batch batch{.rows = rows.size()};
    for (const Vector& column : sorted.carried()) batch.columns.push_back(column.Take(rows));
    out.Push(std::move(batch), task);
  });
}

}  // namespace firn
