#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "compiler/optimizer/context.h"
#include "compiler/optimizer/expr_facts.h"
#include "plan/join.h"
#include "plan/relational.h"

/// The two ways to free a dependent join's right input of the left's columns, and what they share.
namespace firn::optimizer {

/// Where a subplan uses some outer columns.
class Correlation {
 public:
  Correlation(const PlanNode& tree, const ColumnSet& outer);

  /// Those that it uses, in order of appearance.
  const std::vector<Column>& columns() const { return columns_; }
  const ColumnSet& ids() const { return ids_; }
  /// Whether `node`, or anything beneath it, used one when this was made.
  bool Reaches(const PlanNode& node) const { return nodes_.contains(&node); }

 private:
  bool Search(const PlanNode& node, const ColumnSet& outer);

  std::vector<Column> columns_;
  ColumnSet ids_;
  std::unordered_set<const PlanNode*> nodes_;
};

/// Lifts the correlated predicates into the join's conditions, if the operators above them allow it.
/// Otherwise changes nothing, and returns false. With `may_lose_row`, the right input is an aggregate without
/// keys, which need give no row for no input.
bool PullUpCorrelation(JoinNode& join, const ColumnSet& outer, bool may_lose_row, Context& context);

/// Evaluates the right input once for each distinct value of the outer columns, all at once, and joins on
/// those values. This always works.
void PushDownDomain(JoinNode& join, const Correlation& correlation, bool may_lose_row, Context& context);

/// Renames the aggregates that have a value over no rows, such as COUNT. Returns the assignments that give
/// them their old names, and that value, above a left join that may find no group.
std::vector<Assignment> DefaultMissingGroups(AggregateNode& aggregate, Context& context);

/// Whether it is a Limit or a Sort.
bool OrdersOrLimits(const PlanNode& node);

/// The order that the rows of `node` come in.
std::vector<SortKey> OrderOf(const PlanNode& node);

/// Replaces a Limit or Sort by what limits each partition of its input alike, taken in `order`.
void LimitEachPartition(PlanPtr& node, std::vector<ExprPtr> partition_by, std::vector<SortKey> order,
                        Context& context);

}  // namespace firn::optimizer
