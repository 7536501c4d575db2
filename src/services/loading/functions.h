#pragma once

#include "services/statement_context.h"

/// The table functions about staged files and loads.
namespace firn {

ResultSet InferSchema(StatementContext& context, const TableCall& call);
ResultSet ValidateLoad(StatementContext& context, const TableCall& call);
ResultSet CopyHistory(StatementContext& context, const TableCall& call);

/// The columns that the query of CREATE TABLE ... USING TEMPLATE describes. It runs the query.
TableDefinition DefineFromTemplate(StatementContext& context, const ast::Query& query);

}  // namespace firn
