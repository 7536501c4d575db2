#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/binder/pending.h"
#include "plan/relational.h"

namespace firn::binder {

/// Indexes of keys.
using GroupingSet = std::vector<uint32_t>;

/// One GROUP BY or DISTINCT. Expressions are bound over the ungrouped rows, with a column for each aggregate.
/// Once all are bound, Build plans the grouping, and Lift restates each over the groups.
class Aggregation {
 public:
  /// Gives the error for a column that is neither grouped nor aggregated.
  using Ungrouped = FunctionRef<Error(ColumnId)>;

  Aggregation(BindContext& context, PendingColumns& pending) : context_(context), pending_(pending) {}

  /// The column for the result of `call`.
  ExprPtr AddCall(AggregateCall call);
  /// The column for GROUPING(keys).
  ExprPtr AddGroupingCall(std::vector<ExprPtr> keys, SourcePosition position);
  /// Equal keys get one index.
  uint32_t AddKey(const ExprPtr& key);
  void SetGroupingSets(std::vector<GroupingSet> sets) { sets_ = std::move(sets); }

  bool has_calls() const { return !results_.empty(); }
  bool UsesCalls(const Expr& value) const;

  void Build(PlanPtr& plan);
  ExprPtr Lift(const ExprPtr& value, Ungrouped ungrouped);

 private:
  struct GroupingCall {
    Column column;
    std::vector<ExprPtr> keys;
    SourcePosition position;
  };

  void BuildKey(const ExprPtr& key, AggregateNode& node, std::vector<Assignment>& above);
  ExprPtr GroupingValue(const GroupingCall& call, const AggregateNode& node) const;
  ExprPtr LiftColumn(const ExprPtr& column, Ungrouped ungrouped);
  void LiftWindow(ColumnId result, Ungrouped ungrouped);
  void LiftSubquery(ColumnId result, Ungrouped ungrouped);

  BindContext& context_;
  PendingColumns& pending_;
  std::vector<AggregateOutput> calls_;
  std::unordered_multimap<uint64_t, size_t> calls_by_hash_;
  std::vector<GroupingCall> grouping_calls_;
  std::unordered_set<ColumnId> results_;
  std::vector<ExprPtr> keys_;
  ExprMap<uint32_t> key_indexes_;
  std::vector<GroupingSet> sets_;
  std::vector<ExprPtr> grouped_keys_;  ///< Each key's column above the grouping.
  std::unordered_map<ColumnId, ExprPtr> lifted_;
  std::unordered_set<const PlanNode*> lifted_subqueries_;
};

/// The sets that GROUP BY `elements` stands for, each sorted. `add_key` gives a key's index.
std::vector<GroupingSet> ExpandGroupingSets(std::span<const ast::Grouping> elements,
                                            FunctionRef<uint32_t(const ast::Expr&)> add_key);

/// `relation` without repeated rows.
Relation Distinct(BindContext& context, Relation relation);

}  // namespace firn::binder
