#include "plan/window.h"

#include <algorithm>
#include <utility>

#include "engine/operators.h"
#include "engine/sort/sorted_rows.h"

namespace firn {

// The optimizer numbers rows to unnest a subquery with a LIMIT.
void RunWindow(const WindowNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  for (const WindowFunction& function : node.functions) {
    if (function.call.function != "ROW_NUMBER")
      throw NotImplemented("window function " + function.call.function);
  }
  const auto is_computed = [&](const Column& column) {
    return std::ranges::any_of(
        node.functions, [&](const WindowFunction& function) { return function.column.id == column.id; });
  };
  std::vector<SortKey> keys;
  for (const ExprPtr& key : node.partition_by) keys.push_back({key});
  keys.insert(keys.end(), node.order_by.begin(), node.order_by.end());
  std::vector<ExprPtr> carried;
  for (const Column& column : wanted) {
    if (!is_computed(column)) carried.push_back(MakeColumn(column));
  }
  const SortedRows sorted(node, keys, carried, std::nullopt, execution);

  const Selection order = sorted.order();
  Buffer<int32_t> numbers(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const bool continues =
        i > 0 && sorted.comparator().Compare(order[i - 1], order[i], 0, node.partition_by.size()) == 0;
    numbers[i] = continues ? numbers[i - 1] + 1 : 1;
  }
  const Vector row_numbers = Vector::Integers(std::move(numbers));
  sorted.ForEachBatch(node, out, execution, [&](size_t first, Selection rows, Task task) {
    Batch batch{.rows = rows.size()};
    auto next = sorted.carried().begin();
    for (const Column& column : wanted) {
      batch.columns.push_back(is_computed(column) ? row_numbers.Slice(first, rows.size())
                                                  : (next++)->Take(rows));
    }
    out.Push(std::move(batch), task);
  });
}

}  // namespace firn
