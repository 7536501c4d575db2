#pragma once

#include "services/statement_context.h"
#include "sql/routines.h"
#include "sql/scripts.h"

/// Statements that run others. Those commit one by one, so one of these may fail after it has changed things.
namespace firn {

PreparedStatement PrepareScript(StatementContext& context, const ast::Script& statement);
PreparedStatement PrepareCall(StatementContext& context, const ast::CallProcedure& statement);
PreparedStatement PrepareExecuteImmediate(StatementContext& context, const ast::ExecuteImmediate& statement);

}  // namespace firn
