#include "plan/window.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "engine/operators.h"
#include "engine/window/calculators.h"

namespace firn {
namespace {

/// The expressions whose values go through the sort, each once.
class Carried {
 public:
  void Add(const ExprPtr& expr) {
    if (expr && !Find(*expr)) {
      by_hash_.emplace(expr->hash, exprs_.size());
      exprs_.push_back(expr);
    }
  }

  void AddInputsOf(const WindowFunction& function) {
    for (const ExprPtr& arg : function.call.args) Add(arg);
    for (const SortKey& key : function.call.order_by) Add(key.value);
    for (const ExprPtr& expr : {function.call.filter, function.start.key, function.start.limit,
                                function.end.key, function.end.limit})
      Add(expr);
  }

  std::optional<size_t> Find(const Expr& expr) const {
    for (auto [entry, end] = by_hash_.equal_range(expr.hash); entry != end; ++entry) {
      const Expr& known = *exprs_[entry->second];
      if (&known == &expr || (SameExpr(known, expr) && !IsVolatile(expr))) return entry->second;
    }
    return std::nullopt;
  }

  const std::vector<ExprPtr>& exprs() const { return exprs_; }

 private:
  std::vector<ExprPtr> exprs_;
  std::unordered_multimap<uint64_t, size_t> by_hash_;
};

/// Computes functions over sorted rows. Once they are prepared, any thread can give any batch of rows, so
/// even one partition is shared among threads.
class Calculation {
 public:
  Calculation(const WindowNode& node, const Carried& carried, const SortedRows& sorted, Execution& execution)
      : node_(node),
        carried_(carried),
        sorted_(sorted),
        execution_(execution),
        rows_(window::FindPartitions(node, sorted, execution)),
        in_order_(carried.exprs().size()),
        memory_(execution.resources.budget) {
    memory_.Grow(((2 * rows_.rows()) + rows_.partitions.size() + rows_.peers.size()) * sizeof(uint32_t));
  }

  window::Calculator Prepare(const WindowFunction& function) {
    window::Input& input =
        inputs_.emplace_back(window::Input{.node = node_,
                                           .function = function,
                                           .rows = rows_,
                                           .frames = {Edge(function.start, false), Edge(function.end, true)},
                                           .execution = execution_,
                                           .memory = MemoryReservation(execution_.resources.budget)});
    for (const ExprPtr& arg : function.call.args) input.args.push_back(InOrder(arg));
    for (const SortKey& key : function.call.order_by) input.args.push_back(InOrder(key.value));
    if (function.call.filter) input.filter = InOrder(function.call.filter);
    if (window::Calculator calculator = window::PrepareRanking(input)) return calculator;
    if (window::Calculator calculator = window::PrepareNavigation(input)) return calculator;
    if (window::Calculator calculator = window::PrepareMatching(input)) return calculator;
    return window::PrepareAggregate(input);
  }

  window::Calculator PassOn(const Column& column) const {
    return [this, index = *carried_.Find(*MakeColumn(column))](window::RowRange range) {
      return sorted_.carried()[index].Take(sorted_.order().subspan(range.first, range.size()));
    };
  }

 private:
  window::FrameEdge Edge(const FrameBound& bound, bool is_end) {
    return {node_, bound, is_end, InOrder(bound.key), InOrder(bound.limit)};
  }

  Vector InOrder(const ExprPtr& expr) {
    if (!expr) return {};
    const size_t index = *carried_.Find(*expr);
    Vector& values = in_order_[index];
    if (values.size() == 0) {
      const Vector unsorted = sorted_.carried()[index].Flatten();
      memory_.Grow(unsorted.size() * (ByteWidth(unsorted.physical()) + 1));
      values =
          expr->is_constant() ? unsorted.Slice(0, sorted_.order().size()) : unsorted.Take(sorted_.order());
    }
    return values;
  }

  const WindowNode& node_;
  const Carried& carried_;
  const SortedRows& sorted_;
  Execution& execution_;
  const window::Partitioning rows_;
  std::vector<Vector> in_order_;
  std::deque<window::Input> inputs_;
  MemoryReservation memory_;
};

}  // namespace

void RunWindow(const WindowNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  std::unordered_map<ColumnId, const WindowFunction*> functions;
  for (const WindowFunction& function : node.functions) functions[function.column.id] = &function;
  std::vector<SortKey> keys;
  keys.reserve(node.partition_by.size() + node.order_by.size());
  for (const ExprPtr& key : node.partition_by) keys.push_back({key});
  keys.insert(keys.end(), node.order_by.begin(), node.order_by.end());
  Carried carried;
  for (const Column& column : wanted) {
    const auto found = functions.find(column.id);
    found == functions.end() ? carried.Add(MakeColumn(column)) : carried.AddInputsOf(*found->second);
  }
  const SortRequest request{keys, carried.exprs(), node.partition_by.size()};
  ForEachSortedPart(node, request, out, execution, [&](const SortedRows& sorted) {
    Calculation calculation(node, carried, sorted, execution);
    std::vector<window::Calculator> columns;
    for (const Column& column : wanted) {
      const auto found = functions.find(column.id);
      columns.push_back(found == functions.end() ? calculation.PassOn(column)
                                                 : calculation.Prepare(*found->second));
    }
    sorted.ForEachBatch(node, out, execution, [&](size_t first, Selection rows, Task task) {
      const window::RowRange range{static_cast<uint32_t>(first), static_cast<uint32_t>(first + rows.size())};
      Batch batch{.rows = rows.size()};
      for (const window::Calculator& column : columns) batch.columns.push_back(column(range));
      out.Push(std::move(batch), task);
    });
  });
}

}  // namespace firn
