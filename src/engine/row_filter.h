#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/masks.h"
#include "engine/operator.h"
#include "expr/evaluator.h"

namespace firn {

/// Finds the rows that pass some predicates and join filters. For one thread at a time.
///
/// Ranges on integers come first, over whole columns. The other tests see only the survivors, in the order
/// that has been rejecting rows most cheaply; those that can fail come last, as given.
class RowFilter {
 public:
  RowFilter(std::span<const ExprPtr> predicates, const Layout& layout, const Settings& settings);

  /// `filter` tests the column at `position`. It is set aside for a while whenever it rejects little.
  void AddJoinFilter(const JoinFilter& filter, size_t position);

  /// From now on also rejects rows whose integer at `position` is NULL or outside `bounds`, if there are any.
  void SetCutoff(size_t position, std::optional<Bounds> bounds);

  /// The passing rows of the first `columns` columns, among `count` rows from `first`.
  Batch Apply(const Batch& batch, size_t columns, size_t first, size_t count);
  Batch Apply(const Batch& batch, size_t columns) { return Apply(batch, columns, 0, batch.rows); }

  SelectionBuffer Passing(const Batch& batch);

 private:
  struct Range {
    size_t position;
    Bounds bounds;
  };

  struct Test {
    std::vector<size_t> positions;
    std::unique_ptr<Evaluator> evaluator;  // Or:
    const JoinFilter* join_filter = nullptr;
    bool can_fail = false;
    double rows_in = 0;
    double rows_out = 0;
    double nanos = 0;
    size_t rest = 0;  // Batches to sit out.

    double CostPerRejection() const { return nanos / (rows_in - rows_out + 1); }
  };

  /// The rows still in, as a mask or as a selection; all of them if neither.
  struct Survivors {
    size_t count;
    std::optional<Mask> mask;
    std::optional<SelectionBuffer> rows;
  };

  bool AddRange(const Expr& predicate, size_t position);
  void ApplyRanges(const Batch& batch, size_t first, Survivors& survivors) const;
  static void ApplyTest(Test& test, const Batch& batch, size_t first, size_t count, Survivors& survivors);
  Survivors Find(const Batch& batch, size_t first, size_t count);
  void Adapt();

  std::vector<Range> ranges_;  // The cutoff's is the last.
  bool has_cutoff_ = false;
  std::vector<Test> tests_;
  size_t batches_ = 0;
};

}  // namespace firn
