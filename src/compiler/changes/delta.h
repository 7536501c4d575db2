#pragma once

#include <span>

#include "compiler/changes/plan_builder.h"
#include "compiler/changes/table_delta.h"

namespace firn::changes {

/// What turns a query's rows at the start of an interval into those at its end. No id is twice in either.
struct Delta {
  PlanPtr removed;
  PlanPtr added;
};

/// The derivative of `definition`, or its two ends if comparing those is estimated to cost less.
Delta Differentiate(const Definition& definition, std::span<const TableDelta> deltas,
                    const Settings& settings, PlanBuilder& builder);

/// The columns that say what became of a row.
struct ChangeMarks {
  explicit ChangeMarks(PlanBuilder& builder)
      : is_added(builder.NewColumn(Type::Boolean())), is_update(builder.NewColumn(Type::Boolean())) {}

  Column is_added;
  Column is_update;
};

/// The minimum delta: the rows of `delta` that do not cancel in all of `columns`, which include `row_id`.
/// Offers those and `marks`.
PlanPtr MinimumDelta(Delta delta, const std::vector<Column>& columns, const Column& row_id,
                     const ChangeMarks& marks, PlanBuilder& builder);

}  // namespace firn::changes
