#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/sort/row_order.h"

namespace firn {

/// All the rows of an operator's input, and their order.
class SortedRows {
 public:
  /// Runs the input of `node`, and keeps `keys` and `carried` of each row. Given a `limit`, only that many
  /// rows are put in order, and little more is kept. `keys` must outlive this.
  SortedRows(const PlanNode& node, std::span<const SortKey> keys, const std::vector<ExprPtr>& carried,
             std::optional<uint64_t> limit, Execution& execution);

  /// The carried columns, in the input's order.
  std::span<const Vector> carried() const { return std::span(rows_.columns).subspan(key_count_); }
  Selection order() const { return View(order_); }
  const RowOrder& comparator() const { return *comparator_; }

  /// Calls `push(first, rows, task)` for each batch's worth of `order()`, as the source `node`.
  void ForEachBatch(const PlanNode& node, const Consumer& out, Execution& execution,
                    FunctionRef<void(size_t first, Selection rows, Task task)> push) const;

 private:
  size_t key_count_;
  Materialized collected_;
  Batch rows_;
  std::optional<RowOrder> comparator_;
  SelectionBuffer order_;
};

}  // namespace firn
