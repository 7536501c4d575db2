#include <charconv>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "compiler/binder/aggregation.h"
#include "compiler/binder/from.h"
#include "compiler/binder/hierarchy.h"
#include "compiler/binder/outer_marks.h"
#include "compiler/binder/query.h"
#include "compiler/binder/windows.h"

namespace firn::binder {
namespace {

constexpr ErrorKind kNotAnOrderByExpression{2024, "42601", true};

Error InvalidGroupBy(std::string_view what, SourcePosition position) {
  return {errors::kNotAGroupByExpression, "[" + std::string(what) + "] is not a valid group by expression",
          position};
}

Error InvalidOrderBy(std::string_view what, SourcePosition position) {
  return {kNotAnOrderByExpression, "[" + std::string(what) + "] is not a valid order by expression",
          position};
}

/// Binds one SELECT's clauses, then stacks their operators on its FROM clause in SQL's order.
class SelectBlock {
 public:
  SelectBlock(FromClause from, std::span<const ast::SelectItem> items, const Environment& environment)
      : context_(environment.context),
        plan_(std::move(from.plan)),
        scope_(std::move(from.scope)),
        pending_(context_),
        aggregation_(context_, pending_),
        windows_(context_, pending_),
        rows_(environment, scope_, pending_, items),
        results_(environment, scope_, pending_, items) {}

  void AllowHierarchy(Hierarchy& hierarchy) {
    rows_.AllowHierarchy(hierarchy);
    results_.AllowHierarchy(hierarchy);
  }

  /// `terms` of WHERE, which must outlive this, have been applied already.
  void Omit(const std::unordered_set<const ast::Expr*>& terms) {
    for (ExpressionBinder* binder : {&rows_, &results_})
      binder->Intercept(
          [&](const ast::Expr& expr) { return terms.contains(&expr) ? MakeBoolean(true) : nullptr; });
  }

  Relation Bind(const ast::Select& select, std::span<const ast::OrderItem> order_by) {
    results_.AllowAggregates(aggregation_, rows_);
    results_.AllowWindows(windows_);
    windows_.SetNamed(select.windows);
    BindOutputs(select);
    BindGroupBy(select);
    ExprPtr having = select.having ? BindFilter(results_.In(Clause::kHaving), *select.having) : nullptr;
    const ExprPtr qualify = select.qualify ? BindQualify(*select.qualify) : nullptr;
    BindOrderBy(order_by);

    const bool groups = aggregation_.has_calls() || !select.group_by.empty() || select.group_by_all || having;
    if (select.where) {
      // Without grouping, WHERE sees the very values that the result shows.
      pending_.AttachFilter(BindFilter((groups ? rows_ : results_).In(Clause::kWhere), *select.where), plan_);
    }
    if (groups) Group(aggregation_);
    if (having) {
      const auto ungrouped = [&](ColumnId id) {
        return InvalidGroupBy(scope_.Describe(id), select.having->position);
      };
      pending_.AttachFilter(aggregation_.Lift(having, ungrouped), plan_);
    }
    AttachWindows(groups ? &aggregation_ : nullptr, qualify, select.position);
    if (select.distinct) {
      Aggregation distinct(context_, pending_);
      for (const NamedValue& output : outputs_) distinct.AddKey(output.value);
      Group(distinct);
    }
    return Finish();
  }

  Relation SortAll(std::span<const ast::OrderItem> order_by) {
    results_.AllowWindows(windows_);
    for (const NamedColumn& named : scope_.columns().all())
      outputs_.push_back({named.name, MakeColumn(named.column)});
    BindOrderBy(order_by);
    return Finish();
  }

 private:
  struct OrderKey {
    const ast::OrderItem* item = nullptr;
    std::optional<size_t> output;  ///< If it is one of the select list's values.
    ExprPtr value;
  };

  void BindOutputs(const ast::Select& select) {
    results_.In(Clause::kSelect);
    for (size_t i = 0; i < select.items.size(); ++i) outputs_.append_range(results_.BindSelectItem(i));
    if (outputs_.empty()) throw Error(errors::kNoColumns, "SELECT with no columns", select.position);
  }

  /// The output that `expr` stands for if it is a whole number.
  std::optional<size_t> OutputAt(const ast::Expr& expr,
                                 Error (*invalid)(std::string_view, SourcePosition)) const {
    if (!expr.Is<ast::Literal>() || expr.As<ast::Literal>().type != ast::Literal::Type::kNumber)
      return std::nullopt;
    size_t number = 0;
    if (std::from_chars(expr.text.begin(), expr.text.end(), number).ptr != expr.text.end())
      return std::nullopt;
    if (number == 0 || number > outputs_.size()) throw invalid(expr.text, expr.position);
    return number - 1;
  }

  bool CanBeKey(const Expr& value) const {
    return !aggregation_.UsesCalls(value) && !windows_.AreUsedBy(value);
  }

  void BindGroupBy(const ast::Select& select) {
    if (select.group_by_all) {
      for (const NamedValue& output : outputs_) {
        if (CanBeKey(*output.value)) aggregation_.AddKey(output.value);
      }
    }
    aggregation_.SetGroupingSets(ExpandGroupingSets(select.group_by, [&](const ast::Expr& expr) {
      const std::optional<size_t> output = OutputAt(expr, InvalidGroupBy);
      const ExprPtr key = output ? outputs_[*output].value : BindGroupKey(expr);
      if (!CanBeKey(*key)) {
        throw InvalidGroupBy(output ? outputs_[*output].name : AsciiUpper(expr.text), expr.position);
      }
      return aggregation_.AddKey(key);
    }));
  }

  ExprPtr BindGroupKey(const ast::Expr& expr) {
    ExprPtr key = results_.In(Clause::kGroupBy).Bind(expr);
    // A large alias is referred to as a column, but the select list holds its value.
    const ExprPtr value = key->is_column() ? pending_.ValueOf(key->column) : nullptr;
    return value && !IsVolatile(*value) ? value : key;
  }

  /// WHERE or HAVING, into which an alias could bring a window function.
  ExprPtr BindFilter(ExpressionBinder& binder, const ast::Expr& condition) const {
    ExprPtr value = binder.BindCondition(condition);
    if (windows_.AreUsedBy(*value)) throw MisplacedWindow(condition.text, condition.position);
    return value;
  }

  ExprPtr BindQualify(const ast::Expr& condition) {
    ExprPtr value = results_.In(Clause::kQualify).BindCondition(condition);
    if (!windows_.empty()) return value;
    throw Error(errors::kQualifyWithoutWindow, "found QUALIFY clause but no window function.",
                condition.position);
  }

  /// Every window sees the rows that `qualify`, which may be null, rejects.
  void AttachWindows(Aggregation* grouping, const ExprPtr& qualify, SourcePosition position) {
    const auto ungrouped = [&](ColumnId id) { return InvalidGroupBy(scope_.Describe(id), position); };
    const ExprPtr condition = qualify && grouping != nullptr ? grouping->Lift(qualify, ungrouped) : qualify;
    windows_.Attach(grouping, ungrouped, plan_);
    if (condition) pending_.AttachFilter(condition, plan_);
  }

  void BindOrderBy(std::span<const ast::OrderItem> order_by) {
    if (order_by.empty()) return;
    results_.In(Clause::kOrderBy).SetOutputs(outputs_);
    ExprMap<size_t> output_indexes;
    for (size_t i = 0; i < outputs_.size(); ++i) output_indexes.emplace(outputs_[i].value, i);
    for (const ast::OrderItem& item : order_by) {
      if (!item.value) {
        for (size_t i = 0; i < outputs_.size(); ++i) order_.push_back({&item, i});
        continue;
      }
      OrderKey& key = order_.emplace_back(&item, OutputAt(*item.value, InvalidOrderBy));
      if (key.output) continue;
      key.value = results_.Bind(*item.value);
      if (const auto found = output_indexes.find(key.value); found != output_indexes.end())
        key.output = found->second;
    }
  }

  void Group(Aggregation& aggregation) {
    aggregation.Build(plan_);
    for (NamedValue& output : outputs_) {
      output.value = aggregation.Lift(output.value, [&](ColumnId id) {
        return Error(errors::kColumnNotGrouped,
                     "'" + scope_.Describe(id) +
                         "' in select clause is neither an aggregate nor in the group by clause.",
                     output.position);
      });
    }
    for (OrderKey& key : order_) {
      if (key.output) continue;
      const ast::Expr& written = *key.item->value;
      key.value = aggregation.Lift(
          key.value, [&](ColumnId) { return InvalidOrderBy(AsciiUpper(written.text), written.position); });
    }
  }

  Relation Finish() {
    std::vector<NamedColumn> columns;
    std::vector<Assignment> assignments;
    std::unordered_set<ColumnId> taken;
    for (const NamedValue& output : outputs_) {
      const Expr& value = *output.value;
      pending_.Attach(value, plan_);
      if (value.is_column() && !pending_.IsOuter(value.column) && taken.insert(value.column).second) {
        columns.push_back({output.name, {value.column, value.type}});
      } else {
        assignments.push_back(context_.Assign(output.value));
        columns.push_back({output.name, assignments.back().column});
      }
    }
    plan_ = Project(std::move(plan_), std::move(assignments));
    if (order_.empty()) return {std::move(plan_), std::move(columns)};

    auto sort = MakePlan<SortNode>();
    for (const OrderKey& key : order_) {
      const ExprPtr value = key.output ? MakeColumn(columns[*key.output].column) : key.value;
      pending_.Attach(*value, plan_);
      sort->keys.push_back(results_.MakeSortKey(value, *key.item));
    }
    sort->inputs.push_back(std::move(plan_));
    return {std::move(sort), std::move(columns)};
  }

  BindContext& context_;
  PlanPtr plan_;
  const Scope scope_;
  PendingColumns pending_;
  Aggregation aggregation_;
  Windows windows_;
  // An alias with a subquery is computed once below the grouping and once above, so each has its own binder.
  ExpressionBinder rows_;
  ExpressionBinder results_;
  std::vector<NamedValue> outputs_;
  std::vector<OrderKey> order_;
};

}  // namespace

Relation BindSelect(const ast::Select& select, std::span<const ast::OrderItem> order_by,
                    const Environment& environment) {
  environment.context.CountQueryBlock(select.position);
  FromClause from = select.from ? BindFrom(*select.from, select.items, environment) : FromClause{SingleRow()};
  const std::unordered_set<const ast::Expr*> join_terms = JoinByOuterMarks(select, from, environment);
  std::optional<Hierarchy> hierarchy;
  if (select.connect_by) hierarchy.emplace(select, from, environment);
  SelectBlock block(std::move(from), select.items, environment);
  if (!join_terms.empty()) block.Omit(join_terms);
  if (hierarchy) block.AllowHierarchy(*hierarchy);
  Relation relation = block.Bind(select, order_by);
  ApplyLimit(select.top.get(), nullptr, environment, relation.plan);
  return relation;
}

Relation SortRelation(Relation relation, std::span<const ast::OrderItem> order_by,
                      const Environment& environment) {
  if (order_by.empty()) return relation;
  FromClause from{std::move(relation.plan), Scope({.columns = ColumnList(relation.columns)})};
  return SelectBlock(std::move(from), {}, environment).SortAll(order_by);
}

}  // namespace firn::binder
