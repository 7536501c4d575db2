#include "compiler/binder/expression_binder.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "compiler/binder/calls.h"
#include "compiler/binder/hierarchy.h"
#include "compiler/binder/literals.h"
#include "compiler/binder/operators.h"
#include "compiler/binder/semi_structured.h"
#include "compiler/binder/sequences.h"
#include "compiler/binder/star.h"
#include "compiler/binder/subqueries.h"
#include "compiler/binder/subquery_guards.h"
#include "compiler/binder/user_functions.h"
#include "expr/typing.h"
#include "plan/window.h"

namespace firn::binder {
namespace {

// Copies of copies of an expression grow exponentially, so one with more nodes than these becomes a column.
// An operand is allowed more, because its column is computed even for the rows that a CASE would skip.
constexpr size_t kMostAliasNodes = 500;
constexpr size_t kMostOperandNodes = 10'000;

bool FitsIn(const Expr& expr, size_t& nodes) {
  if (nodes == 0) return false;
  --nodes;
  return std::ranges::all_of(expr.args, [&](const ExprPtr& arg) { return FitsIn(*arg, nodes); });
}

std::string OutputName(const ast::SelectItem& item) {
  if (item.alias) return item.alias->text;
  if (item.value->Is<ast::ColumnRef>()) return item.value->As<ast::ColumnRef>().name.last();
  if (item.value->Is<ast::PositionRef>())
    return "$" + std::to_string(item.value->As<ast::PositionRef>().number);
  return AsciiUpper(item.text);
}

/// The `$n` under one or more casts and path steps, or null.
const ast::PositionRef* PositionUnder(const ast::Expr& expr) {
  if (!expr.Is<ast::Cast>() && !expr.Is<ast::Subscript>()) return nullptr;
  const ast::Expr& inner =
      expr.Is<ast::Cast>() ? *expr.As<ast::Cast>().operand : *expr.As<ast::Subscript>().base;
  return inner.Is<ast::PositionRef>() ? &inner.As<ast::PositionRef>() : PositionUnder(inner);
}

Error Unsupported(const ast::Expr& expr) {
  switch (expr.kind) {
    case ast::ExprKind::kInterval:
      return NotImplemented("INTERVAL other than added to or taken from a date or time");
    case ast::ExprKind::kMarked: {
      const ast::Marked::Mark mark = expr.As<ast::Marked>().mark;
      if (mark <= ast::Marked::Mark::kConnectByRoot)
        return {errors::kInvalidStatement, "[" + AsciiUpper(expr.text) + "] needs a CONNECT BY clause."};
      [[fallthrough]];
    }
    default:
      return {errors::kInvalidStatement, "[" + AsciiUpper(expr.text) + "] is not allowed here."};
  }
}

}  // namespace

ExpressionBinder::ExpressionBinder(const Environment& environment, const Scope& scope,
                                   PendingColumns& pending, std::span<const ast::SelectItem> select_list)
    : environment_(environment),
      scope_(scope),
      pending_(pending),
      depth_(environment.outer != nullptr ? environment.outer->depth_ + 1 : 0),
      select_list_(select_list),
      visible_items_(select_list.size()) {
  for (size_t i = 0; i < select_list.size(); ++i) {
    if (select_list[i].alias) aliases_[select_list[i].alias->text].push_back(i);
  }
}

void ExpressionBinder::AllowAggregates(Aggregation& aggregation, ExpressionBinder& arguments) {
  aggregation_ = &aggregation;
  arguments_ = &arguments;
}

void ExpressionBinder::SetOutputs(std::span<const NamedValue> outputs) {
  for (const NamedValue& output : outputs) {
    ExprPtr& known = outputs_.try_emplace(output.name, output.value).first->second;
    if (known && !SameExpr(*known, *output.value)) known = nullptr;
  }
}

ExpressionBinder& ExpressionBinder::In(Clause clause) {
  clause_ = clause;
  return *this;
}

ExprPtr ExpressionBinder::Bind(const ast::Expr& expr) {
  const bool is_window = expr.Is<ast::Call>() && expr.As<ast::Call>().over;
  return subqueries_ && !is_window ? BindPart(expr) : BindWhole(expr);
}

ExprPtr ExpressionBinder::BindWhole(const ast::Expr& expr) {
  auto enclosing = std::exchange(subqueries_, std::vector<ColumnId>());
  ExprPtr value = BindPart(expr);
  // A guard could tie a subquery of one side of an outer join to the other.
  if (clause_ != Clause::kOn) GuardSubqueries(value, *subqueries_, pending_);
  subqueries_ = std::move(enclosing);
  return value;
}

void ExpressionBinder::NoteSubquery(const Column& column) {
  if (subqueries_) subqueries_->push_back(column.id);
}

ExprPtr ExpressionBinder::BindPart(const ast::Expr& expr) {
  context().CheckCancellation();
  const NestingMeter::Level level(context().nesting(), expr.position);
  try {
    return BindNode(expr);
  } catch (const Error& error) {
    throw error.At(expr.position);
  }
}

ExprPtr ExpressionBinder::BindCondition(const ast::Expr& expr) {
  try {
    return firn::BindCondition(Bind(expr), settings());
  } catch (const Error& error) {
    throw error.At(expr.position);
  }
}

ExprPtr ExpressionBinder::BindOnce(const ast::Expr& expr) {
  const ExprPtr value = NameIfLarger(Bind(expr), kMostOperandNodes, expr.position);
  return clause_ != Clause::kConstant && IsVolatile(*value) ? pending_.Name(value, expr.position) : value;
}

ExprPtr ExpressionBinder::NameIfLarger(const ExprPtr& value, size_t nodes, SourcePosition position) {
  if (FitsIn(*value, nodes)) return value;
  if (clause_ == Clause::kConstant) throw Error(errors::kLimitExceeded, "Constant expression is too large.");
  return pending_.Name(value, position);
}

ExprPtr ExpressionBinder::BindNode(const ast::Expr& expr) {
  using Kind = ast::ExprKind;
  if (ExprPtr column = FindExternal(expr)) return column;
  if (ExprPtr value = intercept_ ? intercept_(expr) : nullptr) return value;
  switch (expr.kind) {
    case Kind::kLiteral:
      return BindLiteral(expr.As<ast::Literal>());
    case Kind::kVariable:
      return BindVariable(expr.As<ast::Variable>(), environment_);
    case Kind::kBindMarker:
      return BindMarker(expr.As<ast::BindMarker>(), environment_);
    case Kind::kColumnRef:
      return BindName(expr.As<ast::ColumnRef>().name);
    case Kind::kPositionRef: {
      const auto lookup = [&](ExpressionBinder& in) { return in.FindPosition(expr.As<ast::PositionRef>()); };
      if (ExprPtr value = Resolve(lookup, expr.position)) return value;
      throw Error(errors::kInvalidIdentifier, "invalid identifier '" + AsciiUpper(expr.text) + "'");
    }
    case Kind::kOperator:
      return BindOperator(expr.As<ast::Operator>(), *this);
    case Kind::kComparison:
      return BindComparison(expr.As<ast::Comparison>(), *this);
    case Kind::kLogical:
      return BindLogical(expr.As<ast::Logical>(), *this);
    case Kind::kNot:
      return MakeNot(BindCondition(*expr.As<ast::Not>().operand));
    case Kind::kIsNull:
      return MakeIsNull(Bind(*expr.As<ast::IsNull>().operand));
    case Kind::kBetween:
      return BindBetween(expr.As<ast::Between>(), *this);
    case Kind::kInList:
      return BindInList(expr.As<ast::InList>(), *this);
    case Kind::kLike:
      return BindLike(expr.As<ast::Like>(), *this);
    case Kind::kCase:
      return BindCase(expr.As<ast::Case>(), *this);
    case Kind::kCast:
      return BindCast(expr.As<ast::Cast>(), *this);
    case Kind::kCollate:
      return BindCollate(expr.As<ast::Collate>(), *this);
    case Kind::kCall:
      return BindCall(expr.As<ast::Call>(), *this);
    case Kind::kSubscript:
    case Kind::kArrayConstant:
    case Kind::kObjectConstant:
      return BindSemiStructured(expr, *this);
    case Kind::kSubquery:
      return BindSubquery(expr.As<ast::Subquery>(), *this);
    case Kind::kQuantified:
      return BindQuantified(expr.As<ast::Quantified>(), *this);
    case Kind::kMarked:
      if (hierarchy_ == nullptr || expr.As<ast::Marked>().mark > ast::Marked::Mark::kConnectByRoot)
        throw Unsupported(expr);
      return hierarchy_->BindMarked(expr.As<ast::Marked>());
    default:
      throw Unsupported(expr);
  }
}

ExprPtr ExpressionBinder::Resolve(Lookup lookup, SourcePosition position) {
  if (ExprPtr value = lookup(*this)) return value;
  ExpressionBinder* outer = environment_.outer;
  ExprPtr value = outer != nullptr ? outer->Resolve(lookup, position) : nullptr;
  if (!value) return nullptr;
  value = outer->Capture(value, position);
  pending_.NoteOuter(*value);
  return value;
}

ExprPtr ExpressionBinder::Capture(const ExprPtr& value, SourcePosition position) {
  ExprPtr named = pending_.Name(value, position);
  if (named->is_column()) {
    context().shallowest_capture = std::min(context().shallowest_capture, depth_);
    if (!pending_.IsOuter(named->column)) captured_.push_back(named);
  }
  return named;
}

ExprPtr ExpressionBinder::BindInOuter(const ast::Call& aggregate) {
  ExpressionBinder& outer = *environment_.outer;
  ExprPtr value = outer.Capture(outer.Bind(aggregate), aggregate.position);
  pending_.NoteOuter(*value);
  return value;
}

std::vector<ExprPtr> ExpressionBinder::BindInner(FunctionRef<PlanNode&(const Environment&)> bind) {
  Environment inner = environment_;
  inner.outer = this;
  std::vector<ExprPtr> earlier = std::exchange(captured_, {});
  PlanNode& plan = bind(inner);
  const std::vector<ExprPtr> captured = std::exchange(captured_, std::move(earlier));
  if (captured.empty()) return {};

  // The arguments of an aggregate that turned out to be this query's were captured, but are not in the plan.
  std::unordered_set<ColumnId> used;
  ForEachExprBelow(plan, [&](ExprPtr& expr) {
    ForEachColumn(*expr, [&](const Expr& reference) { used.insert(reference.column); });
  });
  std::vector<ExprPtr> columns;
  for (const ExprPtr& column : captured) {
    if (used.erase(column->column) > 0) columns.push_back(column);
  }
  return columns;
}

void ExpressionBinder::BindArguments(FunctionRef<void(ExpressionBinder&)> bind) {
  const Clause clause = std::exchange(arguments_->clause_, Clause::kAggregateArgument);
  const size_t visible = std::exchange(arguments_->visible_items_, visible_items_);
  bind(*arguments_);
  arguments_->clause_ = clause;
  arguments_->visible_items_ = visible;
}

ExprPtr ExpressionBinder::BindName(const ast::Name& name) {
  if (ExprPtr value = FindArgument(name)) return value;
  if (ExprPtr value = Resolve([&](ExpressionBinder& in) { return in.FindName(name); }, name.position))
    return value;
  // Within a subquery, a script's variable needs its colon.
  const BindValues& binds = context().inputs().binds;
  const bool sees_variables =
      binds.bare_names && !environment_.in_view && (depth_ == 0 || clause_ == Clause::kConstant);
  if (ExprPtr value = sees_variables ? binds.variable(name.parts) : nullptr) return value;
  if (ExprPtr value = BindNextValue(name, environment_)) return value;
  throw InvalidIdentifier(name);
}

/// A function's argument hides any column of its name.
ExprPtr ExpressionBinder::FindArgument(const ast::Name& name) {
  const FunctionFrame* function = environment_.function;
  if (function == nullptr || name.parts.size() > 1) return nullptr;
  const auto argument = std::ranges::find(function->arguments, name.last(), &NamedValue::name);
  if (argument == function->arguments.end()) return nullptr;
  bool varies = false;
  ForEachColumn(*argument->value, [&](const Expr&) { varies = true; });
  if (!varies) return argument->value;
  const auto lookup = [&](ExpressionBinder& in) { return &in == function->body ? argument->value : nullptr; };
  if (ExprPtr value = Resolve(lookup, name.position)) return value;
  throw Error(errors::kArgumentNotConstant, "argument " + name.last() + " needs to be constant");
}

ExprPtr ExpressionBinder::FindName(const ast::Name& name) {
  if (clause_ == Clause::kOrderBy && name.parts.size() == 1) {
    if (const auto output = outputs_.find(name.last()); output != outputs_.end()) {
      if (!output->second) throw AmbiguousColumn(name.last(), name.position);
      return output->second;
    }
  }
  if (const auto column = scope_.Find(name)) return MakeColumn(*column);
  if (hierarchy_ != nullptr && name.parts.size() == 1 && name.last() == "LEVEL") return hierarchy_->level();
  return FindAlias(name);
}

ExprPtr ExpressionBinder::FindAlias(const ast::Name& name) {
  const auto found = name.parts.size() == 1 ? aliases_.find(name.last()) : aliases_.end();
  if (found == aliases_.end() || found->second[0] >= visible_items_) return nullptr;
  const std::vector<size_t>& items = found->second;
  const ExprPtr value = SelectItemValue(items[0]);
  for (size_t i = 1; i < items.size() && items[i] < visible_items_; ++i) {
    if (!SameExpr(*value, *SelectItemValue(items[i]))) throw AmbiguousColumn(name.last(), name.position);
  }
  return NameIfLarger(value, kMostAliasNodes, name.position);
}

ExprPtr ExpressionBinder::FindPosition(const ast::PositionRef& reference) const {
  const ScopeTable* table = scope_.FindTable(reference);
  if (table == nullptr) return nullptr;
  if (table->by_expression) {
    if (const auto column = table->by_expression(reference)) return MakeColumn(*column);
  }
  const std::vector<NamedColumn>& columns = table->columns.all();
  return reference.number <= columns.size() ? MakeColumn(columns[reference.number - 1].column) : nullptr;
}

ExprPtr ExpressionBinder::FindExternal(const ast::Expr& expr) const {
  const ast::PositionRef* reference = PositionUnder(expr);
  const ScopeTable* table = reference != nullptr ? scope_.FindTable(*reference) : nullptr;
  const auto column = table != nullptr && table->by_expression ? table->by_expression(expr) : std::nullopt;
  return column ? MakeColumn(*column) : nullptr;
}

ExprPtr ExpressionBinder::SelectItemValue(size_t index) {
  if (const auto found = item_values_.find(index); found != item_values_.end()) return found->second;
  const ast::Expr& expr = *select_list_[index].value;
  const size_t visible = std::exchange(visible_items_, index);
  ExprPtr value = BindWhole(expr);
  visible_items_ = visible;
  // Every use of the alias must see the value that the result shows.
  if (select_list_[index].alias && IsVolatile(*value)) value = pending_.Name(value, expr.position);
  return item_values_[index] = std::move(value);
}

std::vector<NamedValue> ExpressionBinder::BindSelectItem(size_t index) {
  const ast::SelectItem& item = select_list_[index];
  if (!item.value->Is<ast::Star>()) return {{OutputName(item), SelectItemValue(index), item.value->position}};
  const size_t visible = std::exchange(visible_items_, index);
  std::vector<NamedValue> values = ExpandStar(item.value->As<ast::Star>(), *this);
  visible_items_ = visible;
  return values;
}

SortKey ExpressionBinder::MakeSortKey(ExprPtr value, const ast::OrderItem& item) const {
  const bool nulls_lowest = EqualsIgnoringCase(settings().Get("DEFAULT_NULL_ORDERING", "LAST"), "FIRST");
  return {ComparisonKey(std::move(value)), item.descending,
          item.nulls_first.value_or(item.descending != nulls_lowest)};
}

ExprPtr ExpressionBinder::RowNumber(SourcePosition position) {
  const std::vector<ScopeTable>& tables = scope_.tables();
  if (tables.empty()) return MakeInteger(0);
  if (tables.size() == 1 && tables[0].row_number) return MakeColumn(*tables[0].row_number);
  if (!row_number_) {
    const Column column = context().NewColumn(Type::Number(18));
    auto window = MakePlan<WindowNode>();
    window->functions.push_back({column, {.function = "ROW_NUMBER", .type = column.type}});
    pending_.Define({&column, 1}, {std::move(window), {}, position});
    row_number_ = BindFunction("-", {MakeColumn(column), BindNumberLiteral("1")}, settings());
  }
  return row_number_;
}

ExprPtr BindConstant(const ast::Expr& expr, const Environment& environment) {
  Environment isolated = environment;
  isolated.outer = nullptr;
  const Scope nothing;
  PendingColumns pending(environment.context);
  return ExpressionBinder(isolated, nothing, pending).In(Clause::kConstant).Bind(expr);
}

}  // namespace firn::binder
