#pragma once

#include <memory>
#include <span>

#include "compiler/binder/context.h"
#include "compiler/binder/scope.h"
#include "plan/join.h"

namespace firn::binder {

/// A bound FROM clause, or a part of one.
struct FromClause {
  PlanPtr plan;
  Scope scope;
};

/// A join's ON may use the aliases of `select_list`.
FromClause BindFrom(const ast::Table& from, std::span<const ast::SelectItem> select_list,
                    const Environment& environment);

/// Gives `join`, whose inputs offer `scope`, the condition `on`.
PlanPtr BindJoinCondition(const ast::Expr& on, std::unique_ptr<JoinNode> join, const Scope& scope,
                          const Environment& environment);

/// An item other than a join, with its aliases.
FromClause BindTable(const ast::Table& table, const Environment& environment);

/// The rows of a table, view or stream, now or `at` a point.
Relation ReadRelation(const ObjectPtr& object, std::optional<Point> at, const Environment& environment);
/// The query that defines `view`.
Relation ExpandView(const ObjectPtr& view, std::optional<Point> at, BindContext& context);

/// All of `from` as one table with the aliases of `table`, if that has any.
FromClause ApplyAliases(FromClause from, const ast::Table& table);

}  // namespace firn::binder
