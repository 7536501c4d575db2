#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "compiler/binder/aggregation.h"
#include "compiler/binder/calls.h"
#include "compiler/binder/query.h"
#include "compiler/binder/reshaping.h"
#include "data/value_text.h"
#include "expr/typing.h"
#include "plan/sources.h"

namespace firn::binder {
namespace {

constexpr size_t kMostPivotValues = 10'000;

Column FindColumn(const ast::Name& name, const Scope& scope) {
  const std::optional<Column> column = scope.Find(name);
  if (!column) throw InvalidIdentifier(name);
  return *column;
}

/// As a literal would be written.
std::string NameOfValue(const Value& value, const Type& type) {
  const std::string text = FormatValue(value, type);
  return value.is_null() || type.is_numeric() || type.id == TypeId::kBoolean ? AsciiUpper(text)
                                                                             : "'" + text + "'";
}

std::vector<NamedValue> ListedValues(const ast::Pivot& pivot, const Environment& environment) {
  std::vector<NamedValue> values;
  for (const auto& [written, alias] : pivot.values) {
    ExprPtr value = BindConstant(*written, environment);
    const std::string name = value->is_constant() && !written->Is<ast::Cast>()
                                 ? NameOfValue(value->value, value->type)
                                 : AsciiUpper(written->text);
    values.push_back({alias ? alias->text : name, std::move(value)});
  }
  return values;
}

Relation AllValues(const ast::Pivot& pivot, const PlanNode& input, const Column& column,
                   const Environment& environment) {
  Relation distinct = Distinct(environment.context, {ClonePlan(input), {{pivot.column.last(), column}}});
  const ast::OrderItem by_all[1];
  return SortRelation(std::move(distinct),
                      pivot.any_order.empty() ? std::span<const ast::OrderItem>(by_all) : pivot.any_order,
                      environment);
}

/// The result's columns depend on these, so their query runs while the statement is compiled.
std::vector<NamedValue> QueriedValues(const ast::Pivot& pivot, const PlanNode& input, const Column& column,
                                      const Environment& environment) {
  const auto& run = environment.context.inputs().hooks.run_query;
  if (!run || environment.in_view) throw NotImplemented("PIVOT with ANY or a subquery in a view");
  Relation source =
      pivot.query ? BindRelation(*pivot.query, environment) : AllValues(pivot, input, column, environment);
  if (source.columns.size() != 1)
    throw Error(errors::kInvalidStatement, "The subquery of a PIVOT must have one column.", pivot.position);
  if (!IsSelfContained(*source.plan)) throw NotImplemented("PIVOT with values that depend on an outer query");
  const Type type = source.columns[0].column.type;
  std::vector<NamedValue> values;
  std::unordered_set<std::string> names;
  for (const Batch& batch : run(environment.context.AsQuery(std::move(source)))) {
    for (size_t row = 0; row < batch.rows; ++row) {
      Value value = batch.columns[0].ValueAt(row);
      std::string name = NameOfValue(value, type);
      const auto is_same = [&](const NamedValue& known) { return known.value->value == value; };
      if (!names.insert(name).second && std::ranges::any_of(values, is_same)) continue;
      values.push_back({std::move(name), MakeConstant(std::move(value), type)});
      if (values.size() > kMostPivotValues)
        throw Error(errors::kLimitExceeded, "A PIVOT can have at most 10000 values.", pivot.position);
    }
  }
  return values;
}

const ast::Call& AggregateOf(const ast::Pivot& pivot) {
  const ast::Expr& expr = *pivot.aggregate.value;
  if (expr.Is<ast::Call>()) {
    const auto& call = expr.As<ast::Call>();
    if (!call.over && !call.ignore_nulls && call.named_args.empty() &&
        IsAggregateFunction(call.name.ToString()))
      return call;
  }
  throw Error(errors::kInvalidStatement, "PIVOT takes an aggregate, not [" + AsciiUpper(expr.text) + "].",
              expr.position);
}

}  // namespace

Relation BindPivot(const ast::Pivot& pivot, const Environment& environment) {
  BindContext& context = environment.context;
  const Settings& settings = context.settings();
  const NestingMeter::Level level(context.nesting(), pivot.position);
  FromClause from = BindFrom(*pivot.input, {}, environment);
  PendingColumns pending(context);
  ExpressionBinder binder(environment, from.scope, pending);
  const AggregateRequest request =
      BindAggregateRequest(AggregateOf(pivot), binder.In(Clause::kAggregateArgument));
  const Column column = FindColumn(pivot.column, from.scope);
  const ExprPtr otherwise =
      pivot.default_on_null ? BindConstant(*pivot.default_on_null, environment) : nullptr;

  std::unordered_set<ColumnId> consumed = {column.id};
  for (const ExprPtr& arg : request.args) consumed.insert_range(pending.Sources(*arg));
  for (const SortKey& key : request.order_by) consumed.insert_range(pending.Sources(*key.value));
  Aggregation aggregation(context, pending);
  std::vector<NamedValue> outputs;
  for (const NamedColumn& named : from.scope.columns().all()) {
    if (!consumed.contains(named.column.id))
      aggregation.AddKey(outputs.emplace_back(named.name, MakeColumn(named.column)).value);
  }
  const std::string suffix = pivot.aggregate.alias ? "_" + pivot.aggregate.alias->text : "";
  for (const NamedValue& value : pivot.values.empty() ? QueriedValues(pivot, *from.plan, column, environment)
                                                      : ListedValues(pivot, environment)) {
    const auto declare = [&](AggregateCall call) {
      const ExprPtr matches = BindComparison(CompareOp::kSame, MakeColumn(column), value.value, settings);
      call.filter = call.filter ? MakeAnd({matches, call.filter}) : matches;
      return aggregation.AddCall(std::move(call));
    };
    const ExprPtr cell = BindAggregate(request, declare, settings);
    outputs.push_back(
        {value.name + suffix, otherwise ? BindFunction("COALESCE", {cell, otherwise}, settings) : cell});
  }

  aggregation.Build(from.plan);
  std::vector<Assignment> assignments;
  std::vector<NamedColumn> columns;
  for (const NamedValue& output : outputs) {
    const auto impossible = [](ColumnId) -> Error { FIRN_UNREACHABLE(); };
    assignments.push_back(context.Assign(aggregation.Lift(output.value, impossible)));
    columns.push_back({output.name, assignments.back().column});
  }
  return {Project(std::move(from.plan), std::move(assignments)), std::move(columns)};
}

Relation BindUnpivot(const ast::Unpivot& unpivot, const Environment& environment) {
  BindContext& context = environment.context;
  const NestingMeter::Level level(context.nesting(), unpivot.position);
  FromClause from = BindFrom(*unpivot.input, {}, environment);
  auto names = MakePlan<ValuesNode>();
  const Column number = context.NewColumn(Type::Number(9));
  const Column name = context.NewColumn(Type::Text());
  names->columns = {number, name};
  std::unordered_set<ColumnId> consumed;
  std::vector<ExprPtr> branches;
  for (const auto& [written, alias] : unpivot.columns) {
    if (!written->Is<ast::ColumnRef>())
      throw Error(errors::kInvalidStatement, "UNPIVOT takes the names of columns.", written->position);
    const ast::Name& reference = written->As<ast::ColumnRef>().name;
    const Column column = FindColumn(reference, from.scope);
    consumed.insert(column.id);
    const ExprPtr index = MakeInteger(names->rows.size(), number.type);
    names->rows.push_back(
        {index, MakeConstant(Value::String(alias ? alias->text : reference.last()), name.type)});
    branches.push_back(MakeCompare(CompareOp::kEqual, MakeColumn(number), index));
    branches.push_back(MakeColumn(column));
  }
  branches.push_back(MakeNull());
  const Assignment value = context.Assign(BindCase(std::move(branches), context.settings()));

  std::vector<NamedColumn> columns = from.scope.columns().all();
  std::erase_if(columns, [&](const NamedColumn& named) { return consumed.contains(named.column.id); });
  columns.push_back({unpivot.name_column.text, name});
  columns.push_back({unpivot.value_column.text, value.column});
  PlanPtr plan = Project(MakePlan<JoinNode>(std::move(from.plan), std::move(names)), {value});
  if (!unpivot.include_nulls) plan = Filter(std::move(plan), {MakeNot(MakeIsNull(MakeColumn(value.column)))});
  return {std::move(plan), std::move(columns)};
}

}  // namespace firn::binder
