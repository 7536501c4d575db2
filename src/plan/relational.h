#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "expr/aggregate.h"
#include "plan/plan_node.h"

namespace firn {

/// Keeps the rows where all `predicates` are TRUE. Those that can fail run last, in this order.
struct FilterNode : PlanNodeOf<PlanKind::kFilter> {
  std::vector<ExprPtr> predicates;
  FIRN_FIELDS(predicates)
};

/// Offers its input's columns and `assignments`, which are over the input's columns only.
struct ProjectNode : PlanNodeOf<PlanKind::kProject> {
  std::vector<Assignment> assignments;
  FIRN_FIELDS(assignments)
};

struct AggregateOutput {
  Column column;
  AggregateCall call;
  FIRN_FIELDS(column, call)
};

/// GROUP BY and DISTINCT. Offers `keys`, `aggregates` and `set_number` only. NULL keys are equal.
/// Without keys it gives one row, even for no input; so does an empty grouping set.
struct AggregateNode : PlanNodeOf<PlanKind::kAggregate> {
  std::vector<Assignment> keys;
  std::vector<AggregateOutput> aggregates;
  /// If there are any, the input is grouped by each: indexes into `keys`, the others being NULL.
  std::vector<std::vector<uint32_t>> grouping_sets;
  /// With grouping sets: the index of the set that made the row.
  std::optional<Column> set_number;
  /// Another aggregate combines its rows, so it may give a group in several parts.
  bool is_partial = false;
  FIRN_FIELDS(keys, aggregates, grouping_sets, set_number, is_partial)
};

/// The order survives Filter, Project and Limit above it, and nothing else.
struct SortNode : PlanNodeOf<PlanKind::kSort> {
  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;  ///< Gives only this many rows: top-k.
  FIRN_FIELDS(keys, limit)
};

struct LimitNode : PlanNodeOf<PlanKind::kLimit> {
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
  FIRN_FIELDS(limit, offset)
};

/// The rows of any number of inputs. Offers `columns` only.
struct UnionAllNode : PlanNodeOf<PlanKind::kUnionAll> {
  std::vector<Column> columns;
  std::vector<std::vector<ColumnId>> sources;  ///< For each input, its column for each of `columns`.
  FIRN_FIELDS(columns, sources)
};

}  // namespace firn
