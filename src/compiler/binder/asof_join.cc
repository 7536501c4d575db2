#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/expression_binder.h"
#include "compiler/binder/reshaping.h"
#include "compiler/optimizer/plan_edits.h"
#include "compiler/optimizer/plan_facts.h"
#include "plan/relational.h"
#include "plan/window.h"

// Both sides' rows are sorted together, by key and then by the value to match, so that a left row's match is
// the last right row before it.
namespace firn::binder {
namespace {

using optimizer::ColumnSet;

/// A union of a join's two inputs, whose columns are added one by one.
class BothSides {
 public:
  BothSides(JoinNode& join, BindContext& context) : context_(context) {
    for (size_t side = 0; side < 2; ++side) {
      // The old ids are for the result.
      renamed_[side] = optimizer::GiveFreshColumns(join.input(side), context.query().plan);
      node_->inputs.push_back(MakePlan<ProjectNode>(std::move(join.inputs[side])));
    }
    node_->sources.resize(2);
  }

  ExprPtr Add(const Column& column, const ExprPtr& left, const ExprPtr& right) {
    node_->columns.push_back(column);
    for (size_t side = 0; side < 2; ++side) {
      const Column source = context_.NewColumn(column.type);
      node_->input(side).As<ProjectNode>().assignments.push_back(
          {source, optimizer::ReplaceColumns(side == 0 ? left : right, renamed_[side])});
      node_->sources[side].push_back(source.id);
    }
    return MakeColumn(column);
  }

  /// The values have one representation and scale.
  ExprPtr Add(const ExprPtr& left, const ExprPtr& right) {
    Type type = left->type;
    if (type.id == TypeId::kNumber) type.precision = kMaxPrecision;
    return Add(context_.NewColumn(type), left, right);
  }

  PlanPtr Finish() { return std::move(node_); }

 private:
  BindContext& context_;
  optimizer::ColumnMap renamed_[2];
  std::unique_ptr<UnionAllNode> node_ = MakePlan<UnionAllNode>();
};

bool ReadsJust(const Expr& value, const ColumnSet& side, const ColumnSet& other) {
  return optimizer::UsesAny(value, side) && !optimizer::UsesAny(value, other);
}

ExprPtr BindMatch(const ast::Expr& written, const Scope& scope, const ColumnSet& left, const ColumnSet& right,
                  const Environment& environment) {
  PendingColumns pending(environment.context);
  ExprPtr match = ExpressionBinder(environment, scope, pending).In(Clause::kOn).Bind(written);
  if (match->kind != ExprKind::kCompare || match->op < CompareOp::kLess ||
      match->op > CompareOp::kGreaterEqual || pending.NeedsAttaching(*match) ||
      !ReadsJust(*match->args[0], left, right) || !ReadsJust(*match->args[1], right, left)) {
    throw Error(errors::kInvalidStatement,
                "MATCH_CONDITION clause is invalid: it must compare the left table with the right table, in "
                "that order, by >=, <=, > or <.",
                written.position);
  }
  return match;
}

}  // namespace

FromClause MatchNearest(FromClause joined, const ast::Join& syntax, const Environment& environment) {
  BindContext& context = environment.context;
  auto& join = joined.plan->As<JoinNode>();
  if (join.dependent || joined.scope.HasLazyColumns())
    throw NotImplemented("ASOF JOIN directly on a stage or a LATERAL item", syntax.position);
  const std::vector<Column> left_columns = OutputColumns(join.input(0));
  const std::vector<Column> right_columns = OutputColumns(join.input(1));
  const ColumnSet left = optimizer::OutputSet(join.input(0));
  const ColumnSet right = optimizer::OutputSet(join.input(1));
  const ExprPtr match = BindMatch(*syntax.match_condition, joined.scope, left, right, environment);

  BothSides rows(join, context);
  auto window = MakePlan<WindowNode>();
  const ExprPtr is_right = rows.Add(MakeBoolean(false), MakeBoolean(true));
  const ExprPtr value = rows.Add(match->args[0], match->args[1]);
  std::vector<ExprPtr> can_match = {is_right, MakeNot(MakeIsNull(value))};
  for (const ExprPtr& condition : join.conditions) {
    const bool is_equality = condition->kind == ExprKind::kCompare && condition->op == CompareOp::kEqual;
    const size_t first = is_equality && ReadsJust(*condition->args[0], left, right) ? 0 : 1;
    if (!is_equality || !ReadsJust(*condition->args[first], left, right) ||
        !ReadsJust(*condition->args[1 - first], right, left)) {
      throw Error(errors::kInvalidStatement,
                  "ON clause for ASOF JOIN must contain conjunctions of equality conditions only.",
                  syntax.position);
    }
    window->partition_by.push_back(rows.Add(condition->args[first], condition->args[1 - first]));
    can_match.push_back(MakeNot(MakeIsNull(window->partition_by.back())));
  }
  const bool looks_ahead = match->op == CompareOp::kLess || match->op == CompareOp::kLessEqual;
  const bool takes_equal = match->op == CompareOp::kLessEqual || match->op == CompareOp::kGreaterEqual;
  window->order_by = {{.value = value, .descending = looks_ahead, .nulls_first = true},
                      {.value = is_right, .descending = takes_equal}};

  for (const Column& column : left_columns) rows.Add(column, MakeColumn(column), MakeNull(column.type));
  const ExprPtr filter = MakeAnd(can_match);
  for (const Column& column : right_columns) {
    const ExprPtr source = rows.Add(MakeNull(column.type), MakeColumn(column));
    window->functions.push_back({.column = column,
                                 .call = {.function = "LAST_VALUE",
                                          .args = {source, MakeInteger(1)},
                                          .type = column.type,
                                          .filter = filter},
                                 .end = {FrameBound::Kind::kRows}});
  }
  window->inputs.push_back(rows.Finish());
  context.nesting().Deepen(syntax.position, 3);
  return {Filter(std::move(window), {MakeNot(is_right)}), std::move(joined.scope)};
}

}  // namespace firn::binder
