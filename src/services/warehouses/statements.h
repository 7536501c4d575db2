#pragma once

#include "services/statement_context.h"
#include "sql/ddl.h"
#include "sql/session.h"

/// The handlers of the statements about warehouses.
namespace firn {

// ddl.cc
PreparedStatement PrepareCreateWarehouse(StatementContext& context, const ast::CreateObject& statement);
PreparedStatement PrepareAlterWarehouse(StatementContext& context, const ast::Alter& statement);
/// While running a DROP: takes the session off the warehouse, and stops its workers after the commit.
void RetireWarehouse(StatementContext& context, const Object& warehouse);

// listings.cc
PreparedStatement PrepareShowWarehouses(StatementContext& context, const ast::Show& statement);
PreparedStatement PrepareShowWarehouseParameters(StatementContext& context, const ast::Show& statement);
PreparedStatement PrepareDescribeWarehouse(StatementContext& context, const ast::Describe& statement);

}  // namespace firn
