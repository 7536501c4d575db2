#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "services/statement_context.h"
#include "sql/ddl.h"

/// What every CREATE has in common.
namespace firn {

/// While preparing: the object with its kind, parent, name, owner, persistence and comment, and, where
/// they apply, its retention and change tracking. Requires the privileges to create it and to replace what
/// has its name. Other options are left to the caller.
Object DraftObject(StatementContext& context, const ast::Create& statement);

/// Throws for the name of what every database has, though the catalog does not.
void CheckNameIsFree(ObjectKind kind, const ast::Name& name);

/// Throws for an option that is neither DraftObject's nor among `own`.
void RefuseOtherOptions(const ast::Create& statement, std::initializer_list<std::string_view> own = {});

/// While preparing: gives `view` the statement's query and columns, and requires what the query needs.
void DefineView(StatementContext& context, const ast::CreateView& statement, Object& view);

/// While running: adds the object, and gives `result` Snowflake's status. None if IF NOT EXISTS skipped it,
/// or OR ALTER changed one that was there.
std::optional<ObjectId> CreateObject(StatementContext& context, const ast::Create& statement, Object object,
                                     StatementResult& result);
/// As CreateObject, but it is `create` that adds the object to the transaction.
std::optional<ObjectId> CreateWith(StatementContext& context, const ast::Create& statement,
                                   const Object& object, StatementResult& result,
                                   FunctionRef<std::optional<ObjectId>(IfExists)> create);

/// While running: makes a new database or schema the session's.
void Enter(StatementContext& context, const std::string& database, std::string_view schema);

}  // namespace firn
