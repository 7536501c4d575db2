#include "compiler/binder/outer_marks.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/expression_binder.h"

namespace firn::binder {
namespace {

bool IsOuterMark(const ast::Expr& expr) {
  return expr.Is<ast::Marked>() && expr.As<ast::Marked>().mark == ast::Marked::Mark::kOuterJoin;
}

/// Looks through the kinds of expression that may hold a mark.
bool HasOuterMark(const ast::ExprPtr& pointer) {
  if (!pointer) return false;
  const ast::Expr& expr = *pointer;
  const auto any = [](const ast::ExprList& list) { return std::ranges::any_of(list, HasOuterMark); };
  switch (expr.kind) {
    case ast::ExprKind::kOperator:
      return any(expr.As<ast::Operator>().operands);
    case ast::ExprKind::kComparison:
      return HasOuterMark(expr.As<ast::Comparison>().left) || HasOuterMark(expr.As<ast::Comparison>().right);
    case ast::ExprKind::kLogical:
      return any(expr.As<ast::Logical>().terms);
    case ast::ExprKind::kNot:
      return HasOuterMark(expr.As<ast::Not>().operand);
    case ast::ExprKind::kIsNull:
      return HasOuterMark(expr.As<ast::IsNull>().operand);
    case ast::ExprKind::kBetween: {
      const auto& between = expr.As<ast::Between>();
      return HasOuterMark(between.operand) || HasOuterMark(between.low) || HasOuterMark(between.high);
    }
    case ast::ExprKind::kInList:
      return HasOuterMark(expr.As<ast::InList>().operand);
    case ast::ExprKind::kLike:
      return HasOuterMark(expr.As<ast::Like>().subject) || any(expr.As<ast::Like>().patterns);
    case ast::ExprKind::kCast:
      return HasOuterMark(expr.As<ast::Cast>().operand);
    case ast::ExprKind::kCall:
      return any(expr.As<ast::Call>().args);
    default:
      return IsOuterMark(expr);
  }
}

void FindMarkedTerms(const ast::ExprPtr& condition, std::vector<const ast::Expr*>& terms) {
  if (condition->Is<ast::Logical>() && condition->As<ast::Logical>().is_and) {
    for (const ast::ExprPtr& term : condition->As<ast::Logical>().terms) FindMarkedTerms(term, terms);
  } else if (HasOuterMark(condition)) {
    terms.push_back(condition.get());
  }
}

Error InvalidMark(const std::string& why, SourcePosition position) {
  return {errors::kInvalidStatement, "Invalid outer join with (+): " + why + ".", position};
}

class MarkedJoins {
 public:
  MarkedJoins(const ast::Select& select, FromClause& from, const Environment& environment)
      : scope_(from.scope), environment_(environment), position_(select.where->position) {
    TakeApart(*select.from, std::move(from.plan));
  }

  void AddTerm(const ast::Expr& term) {
    PendingColumns pending(environment_.context);
    ExpressionBinder binder(environment_, scope_, pending);
    std::set<size_t> marked;
    binder.In(Clause::kOn).Intercept([&](const ast::Expr& expr) -> ExprPtr {
      if (!IsOuterMark(expr)) return nullptr;
      ExprPtr column = binder.Bind(*expr.As<ast::Marked>().operand);
      if (!column->is_column() || !owners_.contains(column->column))
        throw InvalidMark("the mark must follow a column of this FROM clause", expr.position);
      marked.insert(owners_[column->column]);
      return column;
    });
    const ExprPtr condition = binder.BindCondition(term);
    if (marked.size() != 1) throw InvalidMark("a condition must mark one table", term.position);
    if (pending.NeedsAttaching(*condition))
      throw InvalidMark("a marked condition cannot hold a subquery", term.position);
    Item& item = items_[*marked.begin()];
    item.conditions.push_back(condition);
    ForEachColumn(*condition, [&](const Expr& reference) {
      const auto owner = owners_.find(reference.column);
      if (owner != owners_.end() && owner->second != *marked.begin()) item.needs.insert(owner->second);
    });
  }

  PlanPtr Join() {
    PlanPtr plan;
    for (Item& item : items_) {
      if (!item.conditions.empty()) continue;
      plan = plan ? MakePlan<JoinNode>(std::move(plan), std::move(item.plan)) : std::move(item.plan);
    }
    const auto is_ready = [&](const Item& item) {
      return item.plan &&
             std::ranges::none_of(item.needs, [&](size_t other) { return !!items_[other].plan; });
    };
    while (std::ranges::any_of(items_, [](const Item& item) { return !!item.plan; })) {
      const auto item = std::ranges::find_if(items_, is_ready);
      if (!plan || item == items_.end())
        throw InvalidMark("tables are outer joined to one another", position_);
      for (const Column& column : OutputColumns(*item->plan))
        environment_.context.facts(column).nullable = true;
      auto join = MakePlan<JoinNode>(std::move(plan), std::move(item->plan));
      // Marks that tie a table to no other only filter it.
      join->type = item->needs.empty() ? JoinType::kInner : JoinType::kLeft;
      join->conditions = std::move(item->conditions);
      plan = std::move(join);
    }
    return plan;
  }

 private:
  struct Item {
    PlanPtr plan;  // Null once joined.
    std::vector<ExprPtr> conditions;
    std::set<size_t> needs;
  };

  void TakeApart(const ast::Table& table, PlanPtr plan) {
    if (!table.Is<ast::Join>()) {
      for (const Column& column : OutputColumns(*plan)) owners_[column.id] = items_.size();
      items_.push_back({std::move(plan)});
      return;
    }
    const auto& join = table.As<ast::Join>();
    if (join.type != ast::Join::Type::kComma || join.right->Is<ast::Join>() || !plan->Is<JoinNode>() ||
        plan->As<JoinNode>().dependent) {
      throw InvalidMark("the FROM clause must be a list of tables, without JOIN or LATERAL", position_);
    }
    TakeApart(*join.left, std::move(plan->inputs[0]));
    TakeApart(*join.right, std::move(plan->inputs[1]));
  }

  const Scope& scope_;
  const Environment& environment_;
  SourcePosition position_;
  std::vector<Item> items_;
  std::unordered_map<ColumnId, size_t> owners_;
};

}  // namespace

std::unordered_set<const ast::Expr*> JoinByOuterMarks(const ast::Select& select, FromClause& from,
                                                      const Environment& environment) {
  std::vector<const ast::Expr*> terms;
  if (select.from && select.where) FindMarkedTerms(select.where, terms);
  if (terms.empty()) return {};
  MarkedJoins joins(select, from, environment);
  for (const ast::Expr* term : terms) joins.AddTerm(*term);
  from.plan = joins.Join();
  return {terms.begin(), terms.end()};
}

}  // namespace firn::binder
