#pragma once

#include "services/statement_context.h"
#include "sql/ddl.h"

/// What ALTER does to a copy of an object's record, while preparing. No file is ever rewritten.
namespace firn {

/// The actions on columns, constraints and clustering.
void AlterTable(StatementContext& context, const ast::Alter& statement, Object& table);
/// A view's columns have only comments to change.
void AlterViewColumns(const ast::Alter& statement, Object& view);

}  // namespace firn
