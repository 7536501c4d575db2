#include <fmt/format.h>

#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/aggregation.h"
#include "compiler/binder/query.h"
#include "expr/typing.h"
#include "plan/join.h"

namespace firn::binder {
namespace {

using Op = ast::SetOperation::Op;
using Step = ast::SetOperation::Step;

/// Gives each operand all the columns that any has, in one order; those that it lacks are NULL.
void AlignByName(std::vector<Relation>& operands, SourcePosition position, BindContext& context) {
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const Relation& operand : operands) {
    for (const NamedColumn& named : operand.columns) {
      if (seen.insert(named.name).second) names.push_back(named.name);
    }
  }
  for (Relation& operand : operands) {
    const ColumnList own(std::exchange(operand.columns, {}));
    std::vector<Assignment> nulls;
    for (const std::string& name : names) {
      const NamedColumn* found = own.Find(name, position);
      operand.columns.push_back(
          found != nullptr ? *found
                           : NamedColumn{name, nulls.emplace_back(context.Assign(MakeNull())).column});
    }
    operand.plan = Project(std::move(operand.plan), std::move(nulls));
  }
}

Type CommonColumnType(const std::vector<Relation>& operands, size_t index, BindContext& context) {
  std::vector<ExprPtr> values;
  for (const Relation& operand : operands) {
    const Column& column = operand.columns[index].column;
    const ExprPtr literal = context.facts(column).literal;
    values.push_back(literal ? literal : MakeColumn(column));
  }
  return CommonType(values, context.settings());
}

/// Casts the operands' columns to the types that they share.
void AlignTypes(std::vector<Relation>& operands, SourcePosition position, BindContext& context) {
  const size_t width = operands[0].columns.size();
  for (size_t i = 1; i < operands.size(); ++i) {
    if (operands[i].columns.size() == width) continue;
    throw Error(errors::kSetOperandWidth,
                fmt::format("invalid number of result columns for set operator input branches, expected {}, "
                            "got {} in branch {}",
                            width, operands[i].columns.size(), i + 1),
                position);
  }
  std::vector<Type> types(width);
  for (size_t i = 0; i < width; ++i) types[i] = CommonColumnType(operands, i, context);
  for (Relation& operand : operands) {
    std::vector<Assignment> casts;
    for (size_t i = 0; i < width; ++i) {
      Column& column = operand.columns[i].column;
      if (column.type == types[i]) continue;
      const bool nullable = context.facts(column).nullable;
      casts.push_back(
          context.Assign(BindCast(MakeColumn(column), types[i], CastMode::kImplicit, context.settings())));
      column = casts.back().column;
      context.facts(column).nullable = nullable;
    }
    operand.plan = Project(std::move(operand.plan), std::move(casts));
  }
}

Relation UnionAll(std::vector<Relation> operands, BindContext& context) {
  auto node = MakePlan<UnionAllNode>();
  std::vector<NamedColumn> columns = operands[0].columns;
  for (NamedColumn& named : columns) {
    named.column = node->columns.emplace_back(context.NewColumn(named.column.type));
    context.facts(named.column).nullable = false;
  }
  for (Relation& operand : operands) {
    std::vector<ColumnId>& sources = node->sources.emplace_back();
    for (size_t i = 0; i < columns.size(); ++i) {
      sources.push_back(operand.columns[i].column.id);
      if (context.facts(operand.columns[i].column).nullable) context.facts(columns[i].column).nullable = true;
    }
    node->inputs.push_back(std::move(operand.plan));
  }
  return {std::move(node), std::move(columns)};
}

/// The rows of `left` that are in `right` (kSemi) or are not (kAnti), with NULLs equal.
Relation Match(JoinType type, Relation left, Relation right) {
  auto join = MakePlan<JoinNode>(std::move(left.plan), std::move(right.plan));
  join->type = type;
  for (size_t i = 0; i < left.columns.size(); ++i) {
    join->conditions.push_back(MakeCompare(CompareOp::kSame,
                                           ComparisonKey(MakeColumn(left.columns[i].column)),
                                           ComparisonKey(MakeColumn(right.columns[i].column))));
  }
  return {std::move(join), std::move(left.columns)};
}

/// Whether one operator can do the work of both steps.
bool Continues(const Step& step, const Step& next) {
  return step.op == Op::kUnion && next.op == Op::kUnion && step.all == next.all &&
         step.by_name == next.by_name;
}

Relation Combine(const Step& step, std::vector<Relation> operands, BindContext& context) {
  const SourcePosition position = step.operand->position;
  if (step.all && step.op != Op::kUnion) {
    throw NotImplemented(step.op == Op::kIntersect ? "INTERSECT ALL" : "EXCEPT ALL", position);
  }
  context.nesting().Deepen(position);
  if (step.by_name) AlignByName(operands, position, context);
  AlignTypes(operands, position, context);
  Relation result = step.op == Op::kUnion
                        ? UnionAll(std::move(operands), context)
                        : Match(step.op == Op::kIntersect ? JoinType::kSemi : JoinType::kAnti,
                                std::move(operands[0]), std::move(operands[1]));
  return step.all ? std::move(result) : Distinct(context, std::move(result));
}

}  // namespace

Relation UnionAllOf(std::vector<Relation> operands, SourcePosition position, BindContext& context) {
  AlignTypes(operands, position, context);
  return UnionAll(std::move(operands), context);
}

Relation BindSetOperation(const ast::SetOperation& operation, const Environment& environment) {
  std::vector<Relation> operands;
  operands.push_back(BindBody(*operation.first, environment));
  for (size_t i = 0; i < operation.steps.size(); ++i) {
    const Step& step = operation.steps[i];
    operands.push_back(BindBody(*step.operand, environment));
    if (i + 1 < operation.steps.size() && Continues(step, operation.steps[i + 1])) continue;
    Relation combined = Combine(step, std::exchange(operands, {}), environment.context);
    operands.push_back(std::move(combined));
  }
  return std::move(operands[0]);
}

}  // namespace firn::binder
