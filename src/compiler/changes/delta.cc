#include "compiler/changes/delta.h"

#include <algorithm>
#include <utility>

#include "compiler/changes/differentiator.h"
#include "compiler/optimizer/optimizer.h"
#include "compiler/optimizer/plan_edits.h"
#include "plan/window.h"

namespace firn::changes {
namespace {

// A change below either of these is differentiated without planning the alternative.
constexpr uint64_t kFewChangedRows = 1000;
constexpr uint64_t kSmallShare = 20;

Delta Build(const Definition& definition, std::span<const TableDelta> deltas, bool from_ends,
            PlanBuilder& builder) {
  Differentiator differentiator(definition, deltas, builder);
  PlanNode& root = *definition.query.plan.root;
  return {differentiator.Rows(root, from_ends ? Part::kBefore : Part::kRemoved),
          differentiator.Rows(root, from_ends ? Part::kAfter : Part::kAdded)};
}

double RowsHandled(const PlanNode& node) {
  double rows = std::max(0.0, node.estimated_rows);
  for (const PlanPtr& input : node.inputs) rows += RowsHandled(*input);
  return rows;
}

double EstimatedCost(const Definition& definition, std::span<const TableDelta> deltas, bool from_ends,
                     const Settings& settings) {
  PlanBuilder builder(definition);
  const std::vector<Column> columns = definition.Columns();
  PlanPtr root = MinimumDelta(Build(definition, deltas, from_ends, builder), columns, definition.row_id,
                              ChangeMarks(builder), builder);
  BoundQuery query = std::move(builder).Finish(std::move(root), columns);
  std::vector<TableVersionPtr> versions;
  versions.reserve(query.tables.size());
  for (const ScannedTable& table : query.tables) versions.push_back(table.version);
  const PhysicalPlan plan = Optimize(std::move(query.plan), versions, settings, {});
  double cost = RowsHandled(*plan.fragments.back().root);
  for (const PlanPtr& subplan : plan.shared) cost += RowsHandled(*subplan);
  return cost;
}

bool PrefersEnds(const Definition& definition, std::span<const TableDelta> deltas, const Settings& settings) {
  const DeltaSize size(deltas);
  if (size.changed == 0 || std::ranges::any_of(deltas, &TableDelta::appends)) return false;
  if (settings.Get("TEST_COMPARE_ENDS", "false") == "true") return true;
  if (size.changed < kFewChangedRows || size.changed < size.total / kSmallShare) return false;
  return CombinesRows(*definition.query.plan.root) && EstimatedCost(definition, deltas, true, settings) <
                                                          EstimatedCost(definition, deltas, false, settings);
}

}  // namespace

Delta Differentiate(const Definition& definition, std::span<const TableDelta> deltas,
                    const Settings& settings, PlanBuilder& builder) {
  return Build(definition, deltas, PrefersEnds(definition, deltas, settings), builder);
}

PlanPtr MinimumDelta(Delta delta, const std::vector<Column>& columns, const Column& row_id,
                     const ChangeMarks& marks, PlanBuilder& builder) {
  if (!delta.removed || !delta.added) {
    const bool is_added = delta.added != nullptr;
    PlanPtr rows =
        Extended(std::move(is_added ? delta.added : delta.removed), marks.is_added, MakeBoolean(is_added));
    return Extended(std::move(rows), marks.is_update, MakeBoolean(false));
  }
  auto window = MakePlan<WindowNode>(
      builder.Minimize(std::move(delta.removed), std::move(delta.added), columns, marks.is_added));
  const Column sides = builder.NewColumn(Type::Number(18));
  window->partition_by = {MakeColumn(row_id)};
  window->functions.push_back({sides, {.function = "COUNT", .type = sides.type}});
  return Extended(std::move(window), marks.is_update,
                  MakeCompare(CompareOp::kGreater, MakeColumn(sides), MakeInteger(1, sides.type)));
}

}  // namespace firn::changes
