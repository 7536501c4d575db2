#include "compiler/binder/hierarchy.h"

#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "compiler/binder/expression_binder.h"
#include "compiler/optimizer/plan_edits.h"
#include "expr/typing.h"

namespace firn::binder {
namespace {

using optimizer::ColumnMap;
using optimizer::ReplaceColumns;

constexpr Type kLevelType = Type::Number(9);

Error Misplaced(const ast::Expr& expr) {
  return {errors::kInvalidStatement, "[" + AsciiUpper(expr.text) + "] is not allowed here.", expr.position};
}

}  // namespace

Hierarchy::Hierarchy(const ast::Select& select, FromClause& from, const Environment& environment)
    : environment_(environment), context_(environment.context), scope_(from.scope) {
  if (!IsSelfContained(*from.plan) || scope_.HasLazyColumns())
    throw NotImplemented("CONNECT BY on a stage or a correlated FROM clause", select.connect_by->position);
  context_.nesting().Deepen(select.position, 3);
  const std::vector<Column> columns = OutputColumns(*from.plan);
  const ColumnMap renamed = optimizer::GiveFreshColumns(*from.plan, context_.query().plan);
  Relation source{std::move(from.plan)};
  for (const Column& column : columns)
    source.columns.push_back({"", {renamed.at(column.id)->column, column.type}});
  const uint32_t subplan = context_.AddSubplan(std::move(source));
  const auto scan = [&](ColumnMap& map) {
    Relation rows = context_.ScanSubplan(subplan);
    for (size_t i = 0; i < columns.size(); ++i) map[columns[i].id] = MakeColumn(rows.columns[i].column);
    return std::move(rows.plan);
  };
  PlanPtr roots = scan(of_root_);
  PlanPtr children = scan(of_child_);

  auto recursion = MakePlan<RecursionNode>();
  auto parents = MakePlan<WorkingTableNode>();
  recursion_ = recursion.get();
  parents_ = parents.get();
  const Column level = context_.NewColumn(kLevelType);
  recursion->working_table = parents->working_table = level.id;
  level_ = Carry(level, MakeInteger(1, kLevelType), [&](const ExprPtr& parent) {
    const Settings& settings = context_.settings();
    of_root_[level.id] = MakeInteger(1, kLevelType);
    of_parent_[level.id] = parent;
    return of_child_[level.id] = BindCast(BindFunction("+", {parent, BindNumberLiteral("1")}, settings),
                                          kLevelType, CastMode::kExplicit, settings);
  });
  for (const Column& column : columns) {
    Carry(column, of_root_[column.id], [&](const ExprPtr& parent) {
      of_parent_[column.id] = parent;
      return of_child_[column.id];
    });
  }

  if (select.start_with) roots = Filtered(std::move(roots), *select.start_with, of_root_);
  stage_ = Stage::kConnecting;
  recursion->inputs.push_back(std::move(roots));
  recursion->inputs.push_back(
      Filtered(MakePlan<JoinNode>(std::move(children), std::move(parents)), *select.connect_by, of_child_));
  stage_ = Stage::kSelecting;
  from.plan = std::move(recursion);
}

PlanPtr Hierarchy::Filtered(PlanPtr rows, const ast::Expr& condition, const ColumnMap& columns) {
  PendingColumns pending(context_);
  ExpressionBinder binder(environment_, scope_, pending);
  binder.AllowHierarchy(*this);
  pending.AttachFilter(binder.In(Clause::kWhere).BindCondition(condition), rows);
  optimizer::ReplaceUsesInTree(*rows, columns);
  return rows;
}

ExprPtr Hierarchy::BindOverRow(const ast::Expr& expr) {
  PendingColumns pending(context_);
  ExpressionBinder binder(environment_, scope_, pending);
  binder.AllowHierarchy(*this);
  const Stage stage = std::exchange(stage_, Stage::kOneRow);
  ExprPtr value = binder.In(Clause::kWhere).Bind(expr);
  stage_ = stage;
  if (pending.NeedsAttaching(*value))
    throw NotImplemented("a subquery in an operand of a hierarchy", expr.position);
  return value;
}

ExprPtr Hierarchy::Carry(const Column& column, ExprPtr at_root, FunctionRef<ExprPtr(const ExprPtr&)> next) {
  recursion_->columns.push_back(column);
  recursion_->anchor.push_back(std::move(at_root));
  recursion_->step.push_back(
      next(MakeColumn(parents_->columns.emplace_back(context_.NewColumn(column.type)))));
  return MakeColumn(column);
}

ExprPtr Hierarchy::BindMarked(const ast::Marked& marked) {
  const bool is_prior = marked.mark == ast::Marked::Mark::kPrior;
  if (stage_ == Stage::kOneRow || (stage_ == Stage::kConnecting && !is_prior)) throw Misplaced(marked);
  const ExprPtr value = BindOverRow(*marked.operand);
  if (stage_ == Stage::kConnecting) return ReplaceColumns(value, of_parent_);
  ExprPtr& column = (is_prior ? priors_ : roots_)[value];
  if (column) return column;
  return column = Carry(
             context_.NewColumn(value->type),
             is_prior ? MakeNull(value->type) : ReplaceColumns(value, of_root_),
             [&](const ExprPtr& parent) { return is_prior ? ReplaceColumns(value, of_parent_) : parent; });
}

ExprPtr Hierarchy::BindPath(const ast::Call& call) {
  if (stage_ != Stage::kSelecting) throw Misplaced(call);
  if (call.args.size() != 2) {
    throw Error(call.args.size() < 2 ? errors::kTooFewArguments : errors::kTooManyArguments,
                "SYS_CONNECT_BY_PATH takes a value and a separator.");
  }
  const Settings& settings = context_.settings();
  const auto text = [&](const ExprPtr& value) {
    return BindCast(value, Type::Text(), CastMode::kExplicit, settings);
  };
  const auto join = [&](const ExprPtr& a, const ExprPtr& b) {
    return text(BindFunction("||", {a, b}, settings));
  };
  const ExprPtr part = join(text(BindOverRow(*call.args[1])), text(BindOverRow(*call.args[0])));
  ExprPtr& column = paths_[part];
  if (column) return column;
  return column = Carry(context_.NewColumn(Type::Text()), ReplaceColumns(part, of_root_),
                        [&](const ExprPtr& parent) { return join(parent, ReplaceColumns(part, of_child_)); });
}

}  // namespace firn::binder
