#include "compiler/changes/stored_groups.h"

#include <algorithm>
#include <utility>

#include "compiler/changes/differentiator.h"
#include "compiler/optimizer/plan_edits.h"
#include "expr/typing.h"
#include "plan/relational.h"

namespace firn::changes {
namespace {

bool IsExtreme(const AggregateOutput& output) {
  return output.call.function == "MIN" || output.call.function == "MAX";
}

bool IsAdditive(const AggregateOutput& output) {
  return output.call.function == "COUNT" || output.call.function == "SUM";
}

PlanNode& BelowProjections(PlanNode& node) {
  return node.Is<ProjectNode>() ? BelowProjections(node.input()) : node;
}

PlanPtr UnderProjectionsOf(PlanNode& node, PlanPtr rows) {
  return node.Is<ProjectNode>() ? Over(node, UnderProjectionsOf(node.input(), std::move(rows)))
                                : std::move(rows);
}

/// The count of the values that `sum` adds up, or of the group's rows if it is null.
AggregateCall CountFor(const AggregateCall* sum) {
  AggregateCall count{.function = "COUNT", .type = Type::Number(18)};
  if (sum == nullptr) return count;
  count.args = sum->args;
  count.filter = sum->filter;
  return count;
}

const AggregateOutput* FindCount(const AggregateNode& aggregate, const AggregateCall& count) {
  const auto same = [](const ExprPtr& a, const ExprPtr& b) { return a && b ? SameExpr(*a, *b) : a == b; };
  const auto found = std::ranges::find_if(aggregate.aggregates, [&](const AggregateOutput& output) {
    return output.call.function == count.function && same(output.call.filter, count.filter) &&
           std::ranges::equal(output.call.args, count.args, same);
  });
  return found == aggregate.aggregates.end() ? nullptr : &*found;
}

/// The groups of `rows`, which are to be taken away.
PlanPtr NegatedGroups(AggregateNode& aggregate, PlanPtr rows, PlanBuilder& builder) {
  PlanPtr groups = Over(aggregate, std::move(rows));
  if (!groups) return nullptr;
  std::vector<Assignment> negations;
  for (AggregateOutput& output : groups->As<AggregateNode>().aggregates) {
    const Column original = std::exchange(output.column, builder.NewColumn(output.column.type));
    const ExprPtr negated = BindFunction("-", {MakeColumn(output.column)}, {});
    negations.push_back({original, BindCast(negated, original.type, CastMode::kImplicit, {})});
  }
  return optimizer::WithProject(std::move(groups), std::move(negations));
}

/// One row for each group of `parts` that still has rows. Both offer the columns of `aggregate`.
PlanPtr CombineGroups(const AggregateNode& aggregate, PlanPtr parts, PlanBuilder& builder) {
  const optimizer::ColumnMap renamed = builder.Renumber(*parts);
  auto combined = MakePlan<AggregateNode>(std::move(parts));
  for (const Assignment& key : aggregate.keys)
    combined->keys.push_back({key.column, renamed.at(key.column.id)});
  const auto has_some = [&](const AggregateCall* sum) {
    return MakeCompare(CompareOp::kGreater, MakeColumn(FindCount(aggregate, CountFor(sum))->column),
                       MakeInteger(0));
  };
  std::vector<Assignment> sums;
  for (const auto& [column, call] : aggregate.aggregates) {
    const Column result = call.function == "SUM" ? builder.NewColumn(column.type) : column;
    combined->aggregates.push_back(
        {result,
         {.function = *CombiningFunction(call), .args = {renamed.at(column.id)}, .type = column.type}});
    if (call.function == "SUM")
      sums.push_back(
          {column, MakeCase({has_some(&call), MakeColumn(result), MakeNull(column.type)}, column.type)});
  }
  PlanPtr rows = std::move(combined);
  if (!aggregate.keys.empty()) rows = optimizer::WithFilter(std::move(rows), {has_some(nullptr)});
  return optimizer::WithProject(std::move(rows), std::move(sums));
}

}  // namespace

std::vector<Column> AddGroupState(Definition& definition) {
  LogicalPlan& plan = definition.query.plan;
  PlanNode& node = BelowProjections(*plan.root);
  if (!node.Is<AggregateNode>()) return {};
  auto& aggregate = node.As<AggregateNode>();
  const auto accumulates = [](const AggregateOutput& output) {
    return !output.call.distinct && (IsAdditive(output) || IsExtreme(output));
  };
  const auto is_storable = [](const Column& column) { return column.type.id != TypeId::kNull; };
  if (!aggregate.grouping_sets.empty() || aggregate.aggregates.empty() ||
      !std::ranges::all_of(aggregate.aggregates, accumulates) ||
      !std::ranges::all_of(OutputColumns(aggregate), is_storable)) {
    return {};
  }
  std::vector<AggregateCall> counts = {CountFor(nullptr)};
  for (const AggregateOutput& output : aggregate.aggregates) {
    if (output.call.function == "SUM") counts.push_back(CountFor(&output.call));
  }
  for (const AggregateCall& count : counts) {
    if (FindCount(aggregate, count) == nullptr)
      aggregate.aggregates.push_back({plan.NewColumn(count.type), count});
  }
  return OutputColumns(aggregate);
}

std::optional<Delta> AccumulateGroups(const Definition& definition, std::span<const TableDelta> deltas,
                                      const PlanNode& stored, PlanBuilder& builder) {
  PlanNode& root = *definition.query.plan.root;
  auto& aggregate = BelowProjections(root).As<AggregateNode>();
  Differentiator differentiator(definition, deltas, builder);
  PlanPtr removed = differentiator.Rows(aggregate.input(), Part::kRemoved);
  if (removed && std::ranges::any_of(aggregate.aggregates, IsExtreme)) return std::nullopt;
  const std::vector<Column> columns = OutputColumns(aggregate);
  PlanPtr steps =
      builder.Union(NegatedGroups(aggregate, std::move(removed), builder),
                    Over(aggregate, differentiator.Rows(aggregate.input(), Part::kAdded)), columns);
  if (!steps) return Delta();

  const SharedRows shared = builder.Share(std::move(steps), columns);
  const auto touched = [&] {
    PlanPtr changed = shared.Scan();
    const optimizer::ColumnMap renamed = builder.Renumber(*changed);
    optimizer::Predicates same;
    for (const Assignment& key : aggregate.keys)
      same.push_back(MakeCompare(CompareOp::kSame, MakeColumn(key.column), renamed.at(key.column.id)));
    if (same.empty()) return ClonePlan(stored);
    return optimizer::MakeJoin(JoinType::kSemi, ClonePlan(stored), std::move(changed), std::move(same));
  };
  PlanPtr combined = CombineGroups(aggregate, builder.Union(touched(), shared.Scan(), columns), builder);
  return Delta{touched(), UnderProjectionsOf(root, std::move(combined))};
}

}  // namespace firn::changes
