#include <algorithm>
#include <string>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/query.h"
#include "expr/typing.h"
#include "plan/relational.h"
#include "plan/sources.h"

namespace firn::binder {
namespace {

bool UsesColumns(const std::vector<ExprPtr>& row) {
  bool uses = false;
  for (const ExprPtr& cell : row) ForEachColumn(*cell, [&](const Expr&) { uses = true; });
  return uses;
}

/// Adds an input to `all` for a row with subqueries or outer columns, which a ValuesNode cannot hold.
void AddComputedRow(const std::vector<ExprPtr>& row, PendingColumns& pending, BindContext& context,
                    UnionAllNode& all) {
  const NestingMeter::Level level(context.nesting(), {});
  PlanPtr plan = SingleRow();
  std::vector<Assignment> cells;
  std::vector<ColumnId>& sources = all.sources.emplace_back();
  for (const ExprPtr& cell : row) {
    pending.Attach(*cell, plan);
    sources.push_back(cells.emplace_back(context.Assign(cell)).column.id);
  }
  all.inputs.push_back(Project(std::move(plan), std::move(cells)));
}

}  // namespace

PlanPtr PlanRows(std::vector<std::vector<ExprPtr>> rows, const std::vector<Column>& columns,
                 PendingColumns& pending, BindContext& context) {
  auto values = MakePlan<ValuesNode>();
  auto all = MakePlan<UnionAllNode>();
  for (std::vector<ExprPtr>& row : rows) {
    if (UsesColumns(row)) {
      AddComputedRow(row, pending, context, *all);
    } else {
      values->rows.push_back(std::move(row));
    }
  }
  if (all->inputs.empty()) {
    values->columns = columns;
    return values;
  }
  std::vector<ColumnId>& sources = all->sources.emplace_back();
  for (const Column& column : columns)
    sources.push_back(values->columns.emplace_back(context.NewColumn(column.type)).id);
  all->inputs.push_back(std::move(values));
  all->columns = columns;
  return all;
}

Relation BindValuesBody(const ast::Values& values, const Environment& environment) {
  BindContext& context = environment.context;
  const Scope nothing;
  PendingColumns pending(context);
  ExpressionBinder binder(environment, nothing, pending);
  binder.In(Clause::kValues);

  const size_t width = values.rows[0].size();
  std::vector<std::vector<ExprPtr>> rows;
  for (const ast::ExprList& row : values.rows) {
    if (row.size() != width) {
      throw Error(errors::kSetOperandWidth,
                  "Invalid number of columns in VALUES clause: expected " + std::to_string(width) +
                      " but got " + std::to_string(row.size()),
                  row[0]->position);
    }
    rows.emplace_back();
    for (const ast::ExprPtr& cell : row) rows.back().push_back(binder.Bind(*cell));
    pending.ForgetNames();
  }

  Relation relation;
  std::vector<Column> columns;
  for (size_t i = 0; i < width; ++i) {
    std::vector<ExprPtr> cells;
    cells.reserve(rows.size());
    for (const std::vector<ExprPtr>& row : rows) cells.push_back(row[i]);
    const Column column = columns.emplace_back(context.NewColumn(CommonType(cells, context.settings())));
    for (auto& row : rows) row[i] = BindCast(row[i], column.type, CastMode::kImplicit, context.settings());
    context.facts(column).nullable = std::ranges::any_of(
        cells, [](const ExprPtr& cell) { return !cell->is_constant() || cell->value.is_null(); });
    relation.columns.push_back({"COLUMN" + std::to_string(i + 1), column});
  }
  relation.plan = PlanRows(std::move(rows), columns, pending, context);
  return relation;
}

}  // namespace firn::binder
