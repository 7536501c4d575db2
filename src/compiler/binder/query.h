#pragma once

#include <span>
#include <vector>

#include "compiler/binder/expression_binder.h"

/// The forms of a query, which contain one another.
namespace firn::binder {

// query.cc
Relation BindRelation(const ast::Query& query, const Environment& environment);
Relation BindBody(const ast::QueryBody& body, const Environment& environment);
/// Gives the first of `columns` these names.
void RenameColumns(std::vector<NamedColumn>& columns, std::span<const ast::Identifier> names);
/// Either expression may be null.
void ApplyLimit(const ast::Expr* limit, const ast::Expr* offset, const Environment& environment,
                PlanPtr& plan);

// select.cc
Relation BindSelect(const ast::Select& select, std::span<const ast::OrderItem> order_by,
                    const Environment& environment);
/// ORDER BY over the columns of any query.
Relation SortRelation(Relation relation, std::span<const ast::OrderItem> order_by,
                      const Environment& environment);

// set_operations.cc
Relation BindSetOperation(const ast::SetOperation& operation, const Environment& environment);
Relation UnionAllOf(std::vector<Relation> operands, SourcePosition position, BindContext& context);

// values.cc
Relation BindValuesBody(const ast::Values& values, const Environment& environment);
/// Literal rows whose cells, which may use `pending`, have the types of `columns`.
PlanPtr PlanRows(std::vector<std::vector<ExprPtr>> rows, const std::vector<Column>& columns,
                 PendingColumns& pending, BindContext& context);

}  // namespace firn::binder
