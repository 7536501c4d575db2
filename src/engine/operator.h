#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "base/function_ref.h"
#include "data/vector.h"
#include "engine/execution.h"
#include "plan/plan_node.h"

/// How operators fit together. Each kind of plan node has a function `RunX(node, wanted, out, execution)`
/// that pushes all the node's rows into `out` and returns. It runs its inputs by calling Run with consumers
/// of its own, so a chain of streaming operators is one pipeline, and a blocking one ends it.
namespace firn {

class Cutoff;

/// The columns of the batches on one edge of the plan, in order. No id repeats.
using Layout = std::vector<Column>;

/// Where a batch is being processed.
struct Task {
  /// Indexes per-thread state: below Execution::slots(), and held by one thread at a time.
  size_t slot = 0;
  /// Rises with the source's own order. One morsel's batches come in order, on one thread.
  uint64_t morsel = 0;
  /// Tells apart the inputs, such as files, whose morsels a source interleaves.
  uint32_t strand = 0;
};

/// Takes an operator's rows, from several threads at once.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// `batch` has at least one row, and the layout that was asked for.
  virtual void Push(Batch batch, Task task) = 0;
  /// Whether it has all it needs, so that the source may start no more morsels.
  virtual bool Satisfied() const { return false; }
  /// Whether a morsel that has started must go on. False only if satisfied.
  virtual bool WantsMoreOf(Task) const { return true; }
  /// If there is one, rows may come in any order, and those whose column at this position it rules out need
  /// not.
  virtual const Cutoff* CutoffOn(size_t /*position*/) const { return nullptr; }
};

/// A consumer that hands rows on.
class Stage : public Consumer {
 public:
  explicit Stage(Consumer& out) : out_(out) {}
  bool Satisfied() const override { return out_.Satisfied(); }
  bool WantsMoreOf(Task task) const override { return out_.WantsMoreOf(task); }

 protected:
  Consumer& out() const { return out_; }

 private:
  Consumer& out_;
};

/// A consumer that calls `push(batch, task)`.
template <class Callback>
class CallbackConsumer final : public Consumer {
 public:
  explicit CallbackConsumer(Callback push) : push_(std::move(push)) {}
  void Push(Batch batch, Task task) override { push_(std::move(batch), task); }

 private:
  Callback push_;
};

/// Pushes the rows of `node` into `out`, as batches of the columns `wanted`.
void Run(const PlanNode& node, const Layout& wanted, Consumer& out, Execution& execution);

/// Stands in for Run where the rows of `node` turn out not to be needed, since other workers wait to hear.
void Skip(const PlanNode& node, Execution& execution);

/// For the source `node`: runs `body(index, task)` for each morsel on the pool's threads, until `out` is
/// satisfied or the query is canceled.
void ForEachMorsel(const PlanNode& node, size_t count, const Consumer& out, Execution& execution,
                   FunctionRef<void(size_t index, Task task)> body);

/// Runs `body(index, slot)` on the pool's threads, as work of `node` that gives no rows.
void ForEachPart(const PlanNode& node, size_t count, Execution& execution,
                 FunctionRef<void(size_t index, size_t slot)> body);

/// Pushes `batch` in slices of at most kBatchRows.
void PushSliced(const Batch& batch, Consumer& out, Task task);

/// A `State` for each thread, made when the thread first asks.
template <class State>
class PerSlot {
 public:
  explicit PerSlot(const Execution& execution) : states_(execution.slots()) {}

  template <class... Args>
  State& Get(size_t slot, Args&&... args) {
    if (!states_[slot]) states_[slot] = std::make_unique<State>(std::forward<Args>(args)...);
    return *states_[slot];
  }

  /// Those that were made.
  std::vector<State*> All() const {
    std::vector<State*> made;
    for (const auto& state : states_) {
      if (state) made.push_back(state.get());
    }
    return made;
  }

 private:
  std::vector<std::unique_ptr<State>> states_;
};

/// Gathers the columns that an operator needs of an input.
class LayoutBuilder {
 public:
  explicit LayoutBuilder(const Layout& start = {});

  void Add(const Column& column);
  /// Adds the columns that `expr`, which may be null, uses.
  void AddUsedBy(const ExprPtr& expr);
  void AddUsedBy(std::span<const ExprPtr> exprs);

  const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
  std::unordered_set<ColumnId> ids_;
};

/// Where each of `wanted` stands in `layout`.
std::vector<size_t> Positions(const Layout& wanted, const Layout& layout);
/// The columns of `batch` at `positions`.
Batch Pick(const Batch& batch, std::span<const size_t> positions);
/// `rows` rows of NULLs.
Batch NullBatch(const Layout& layout, size_t rows);

}  // namespace firn
