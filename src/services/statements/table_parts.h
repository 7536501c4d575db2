#pragma once

#include <optional>
#include <vector>

#include "services/statement_context.h"
#include "sql/ddl.h"

/// The parts of a table's definition that both CREATE TABLE and ALTER TABLE declare.
namespace firn {

/// `type` is that of the query's column, if the table is made from a query.
TableColumn DefineColumn(StatementContext& context, const Object& table,
                         const ast::ColumnDefinition& definition, std::optional<Type> type = std::nullopt);

/// Makes `value` the column's default.
void SetDefault(StatementContext& context, const ast::Expr& value, const Object& table, TableColumn& column);
/// None unless the default is the same whenever it is evaluated.
std::optional<Value> ConstantDefault(StatementContext& context, const ast::Expr& value, const Object& table,
                                     const TableColumn& column);

/// Throws errors::kInvalidIdentifier for a name that `table` lacks.
std::vector<FieldId> FieldsNamed(const TableDefinition& table, const std::vector<ast::Identifier>& names);

/// A primary key also makes its columns NOT NULL.
void AddConstraints(StatementContext& context, const std::vector<ast::Constraint>& constraints,
                    Object& table);

void SetClusterKeys(const StatementContext& context, const ast::ExprList& keys, TableDefinition& table);

}  // namespace firn
