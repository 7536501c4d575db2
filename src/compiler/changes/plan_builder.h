#pragma once

#include <cstdint>
#include <vector>

#include "compiler/changes/definition.h"
#include "compiler/optimizer/expr_facts.h"
#include "plan/join.h"

namespace firn::changes {

/// A subplan that runs once, however many read it.
struct SharedRows {
  uint32_t subplan = 0;
  std::vector<Column> columns;
  std::vector<ColumnId> sources;

  /// Offers `columns`.
  PlanPtr Scan() const;
};

/// Builds a query out of copies of a Definition's operators.
///
/// A null plan stands for one that is known to have no rows. Every copy offers its original's columns under
/// their own ids, so that the original's parent fits on top of it; where two copies meet, they are
/// renumbered.
class PlanBuilder {
 public:
  explicit PlanBuilder(const Definition& definition);

  Column NewColumn(const Type& type) { return query_.plan.NewColumn(type); }
  /// For ScanNode::table.
  uint32_t TableIndex(const ObjectPtr& table, const TableVersionPtr& version);
  /// Gives all columns of `tree` new ids. Returns the new columns by their old ids.
  optimizer::ColumnMap Renumber(PlanNode& tree);

  /// The rows of all `branches`, each of which offers `columns`.
  PlanPtr Union(std::vector<PlanPtr> branches, const std::vector<Column>& columns);
  PlanPtr Union(PlanPtr first, PlanPtr second, const std::vector<Column>& columns);
  SharedRows Share(PlanPtr rows, std::vector<Column> columns);
  /// The `rows` whose `key` is (kSemi) or is not (kAnti) that of one of `others`, which offers it too.
  PlanPtr Match(JoinType type, PlanPtr rows, PlanPtr others, const Column& key);
  /// The rows that are in just one of the two, by all of `columns`. Offers those and `is_added`.
  PlanPtr Minimize(PlanPtr removed, PlanPtr added, const std::vector<Column>& columns,
                   const Column& is_added);

  /// The query that gives `output` from `root`. It needs what the definition does, and has no `columns`.
  BoundQuery Finish(PlanPtr root, std::vector<Column> output) &&;

 private:
  BoundQuery query_;
};

/// A copy of `node` alone, which is left as it was.
PlanPtr CopyOperator(PlanNode& node);
/// A copy of `node` over other inputs; null if `first` is.
PlanPtr Over(PlanNode& node, PlanPtr first, PlanPtr second = nullptr);
/// `rows` and one more column; null if `rows` is.
PlanPtr Extended(PlanPtr rows, const Column& column, ExprPtr value);

}  // namespace firn::changes
