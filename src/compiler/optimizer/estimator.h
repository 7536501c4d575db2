#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "compiler/optimizer/context.h"
#include "compiler/optimizer/expr_facts.h"
#include "plan/join.h"

namespace firn::optimizer {

struct ValueEstimate {
  /// How many values it ranges over. Only a predicate on the value itself lowers this: a filter on another
  /// column leaves a sample of the same domain.
  double distinct = 1;
  /// The rows of the table that it comes from, which bound the combinations of that table's columns.
  double source_rows = 1;
  double null_fraction = 0;
  /// The least and greatest machine values, for those that are numbers.
  std::optional<std::pair<double, double>> range;
  /// Whether `distinct` is only an upper bound.
  bool is_guess = false;
  /// Names the table that it comes from by a column of that; 0 if there is no one such.
  ColumnId source = 0;
};

/// `key`, of a relation of `rows` rows, where it must equal `other`. A query's filters are taken to pick
/// values that the other side has: a year of a calendar of centuries is one of the few years with sales.
ValueEstimate WithinReachOf(ValueEstimate key, double rows, const ValueEstimate& other);

/// The number of pairs of rows among which one is equal in all `keys`. A key of several columns has no more
/// values than the smaller table has rows, however many its columns have on their own.
double KeyDomain(std::span<const std::pair<ValueEstimate, ValueEstimate>> keys);

/// Estimates row counts, from the leaves of a plan upwards.
class Estimator {
 public:
  explicit Estimator(Context& context) : context_(context) {}

  /// Sets `node.estimated_rows`. Call it once for each node, after its inputs and the subplans that it reads.
  void Annotate(PlanNode& node);

  ValueEstimate Of(const Expr& expr) const;
  /// The share of rows for which `predicate` is TRUE.
  double Selectivity(const Expr& predicate);
  /// How many groups `keys` make of `rows` rows.
  double Groups(const std::vector<ExprPtr>& keys, double rows) const;
  /// The rows that `join` gives for each left row. Needs only its right input, which must be annotated.
  double Fanout(const JoinNode& join) { return FanoutAs(join.type, join); }
  /// The same, were it of another type.
  double FanoutAs(JoinType type, const JoinNode& join);

 private:
  double RowsOf(const PlanNode& node);
  double ScanRows(const ScanNode& scan);
  double AggregateRows(const PlanNode& node);
  double UnionRows(const PlanNode& node);
  ValueEstimate OfCall(const Expr& call) const;
  double ComparisonSelectivity(const Expr& comparison) const;
  /// The selectivity of all `predicates`, which narrow the estimates of their columns.
  double Apply(const Predicates& predicates);

  Context& context_;
  std::unordered_map<ColumnId, ValueEstimate> columns_;
};

}  // namespace firn::optimizer
