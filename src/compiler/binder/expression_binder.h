#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/binder/pending.h"
#include "compiler/binder/scope.h"
#include "expr/aggregate.h"

namespace firn::binder {

class Aggregation;
class Hierarchy;
class Windows;

/// Where an expression stands.
enum class Clause : uint8_t {
  kSelect,
  kQualify,
  kOrderBy,
  // These allow no window function.
  kHaving,
  // These allow no aggregate.
  kWhere,
  kOn,
  kGroupBy,
  kAggregateArgument,
  kFrom,
  kValues,
  kSet,
  kConstant,  ///< Nor a subquery.
};

struct NamedValue {
  std::string name;
  ExprPtr value;
  SourcePosition position;
};

/// Binds the expressions of one SELECT. A name means a column of its FROM clause, else an alias of its select
/// list, else whatever it means to the enclosing query. operators.h, calls.h and subqueries.h do the rest.
class ExpressionBinder {
 public:
  /// All must outlive this.
  ExpressionBinder(const Environment& environment, const Scope& scope, PendingColumns& pending,
                   std::span<const ast::SelectItem> select_list = {});

  /// Lets the clauses that allow aggregates add them to `aggregation`. `arguments` binds what they read.
  void AllowAggregates(Aggregation& aggregation, ExpressionBinder& arguments);
  void AllowHierarchy(Hierarchy& hierarchy) { hierarchy_ = &hierarchy; }
  void AllowWindows(Windows& windows) { windows_ = &windows; }
  /// Has `bind` see each part of an expression first. Where it gives null, the part is bound as usual.
  void Intercept(std::function<ExprPtr(const ast::Expr&)> bind) { intercept_ = std::move(bind); }
  /// Makes `outputs` hide the columns of the same names in ORDER BY.
  void SetOutputs(std::span<const NamedValue> outputs);

  ExpressionBinder& In(Clause clause);
  ExprPtr Bind(const ast::Expr& expr);
  ExprPtr BindCondition(const ast::Expr& expr);
  /// For a value that will appear several times: a volatile or large one becomes a column.
  ExprPtr BindOnce(const ast::Expr& expr);
  /// The values of an item of the select list, which sees the aliases before it. A star gives several.
  std::vector<NamedValue> BindSelectItem(size_t index);
  SortKey MakeSortKey(ExprPtr value, const ast::OrderItem& item) const;

  /// Binds a subquery or LATERAL item, and gives the columns of this query that it uses.
  std::vector<ExprPtr> BindInner(FunctionRef<PlanNode&(const Environment&)> bind);
  /// Notes a pending column of a subquery in the expression that is being bound.
  void NoteSubquery(const Column& column);
  /// The result of an aggregate that reads only columns of the enclosing query, and so belongs to that.
  ExprPtr BindInOuter(const ast::Call& aggregate);

  const Environment& environment() const { return environment_; }
  BindContext& context() const { return environment_.context; }
  const Settings& settings() const { return context().settings(); }
  const Scope& scope() const { return scope_; }
  PendingColumns& pending() const { return pending_; }
  Clause clause() const { return clause_; }
  /// Null where aggregates are not allowed.
  Aggregation* aggregation() const { return clause_ <= Clause::kHaving ? aggregation_ : nullptr; }
  /// Null without CONNECT BY.
  Hierarchy* hierarchy() const { return hierarchy_; }
  /// Null where window functions are not allowed.
  Windows* windows() const { return clause_ <= Clause::kOrderBy ? windows_ : nullptr; }
  /// Calls `bind` with the binder for an aggregate's arguments.
  void BindArguments(FunctionRef<void(ExpressionBinder&)> bind);
  /// How many queries enclose this one.
  size_t depth() const { return depth_; }
  /// A column that numbers the rows from 0.
  ExprPtr RowNumber(SourcePosition position);

 private:
  using Lookup = FunctionRef<ExprPtr(ExpressionBinder&)>;

  /// For an expression whose value is read whatever surrounds it.
  ExprPtr BindWhole(const ast::Expr& expr);
  ExprPtr BindPart(const ast::Expr& expr);
  ExprPtr BindNode(const ast::Expr& expr);
  ExprPtr Resolve(Lookup lookup, SourcePosition position);
  ExprPtr Capture(const ExprPtr& value, SourcePosition position);
  ExprPtr BindName(const ast::Name& name);
  ExprPtr FindArgument(const ast::Name& name);
  ExprPtr FindName(const ast::Name& name);
  ExprPtr FindPosition(const ast::PositionRef& reference) const;
  ExprPtr FindExternal(const ast::Expr& expr) const;
  ExprPtr FindAlias(const ast::Name& name);
  ExprPtr SelectItemValue(size_t index);
  ExprPtr NameIfLarger(const ExprPtr& value, size_t nodes, SourcePosition position);

  const Environment& environment_;
  const Scope& scope_;
  PendingColumns& pending_;
  const size_t depth_;
  Clause clause_ = Clause::kConstant;
  Aggregation* aggregation_ = nullptr;
  Hierarchy* hierarchy_ = nullptr;
  Windows* windows_ = nullptr;
  ExpressionBinder* arguments_ = this;
  std::function<ExprPtr(const ast::Expr&)> intercept_;
  std::optional<std::vector<ColumnId>> subqueries_;  ///< Set within BindWhole.

  std::span<const ast::SelectItem> select_list_;
  size_t visible_items_;
  std::unordered_map<std::string, std::vector<size_t>> aliases_;
  std::unordered_map<size_t, ExprPtr> item_values_;
  std::unordered_map<std::string, ExprPtr> outputs_;  ///< Null for a name that is ambiguous.
  std::vector<ExprPtr> captured_;
  ExprPtr row_number_;
};

/// An expression without columns or subqueries.
ExprPtr BindConstant(const ast::Expr& expr, const Environment& environment);

}  // namespace firn::binder
