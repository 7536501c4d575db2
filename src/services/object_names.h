#pragma once

#include <string>

#include "catalog/object.h"
#include "compiler/binder/object_names.h"
#include "sql/statement.h"

/// The look-ups of compiler/binder/object_names.h, for a handler.
namespace firn {

class StatementContext;

ObjectKind KindOf(ast::ObjectType type);
/// As messages start with it: "Table", "File format".
std::string KindTitle(ObjectKind kind);

/// What holds, or would hold, the object: the account, a database or a schema. Throws if that does not exist,
/// or if the name leaves it out and the session has no current one. `verb` is for the message: "DROP".
ObjectPtr ResolveParent(const StatementContext& context, ObjectKind kind, const ast::Name& name,
                        std::string_view verb);

/// Null if the parent has no such object. It may be of another kind that shares names with `kind`.
ObjectPtr FindObject(const StatementContext& context, ObjectKind kind, const ast::Name& name,
                     std::string_view verb);

/// As FindObject, but throws if there is none, and requires `privilege` on it.
ObjectPtr ResolveObject(StatementContext& context, ObjectKind kind, const ast::Name& name,
                        std::string_view verb, std::string_view privilege);

/// The database, schema, warehouse or role that USE or SHOW ... IN names. Throws UnknownContext, whichever
/// part of the name is wrong.
ObjectPtr ResolveContext(const StatementContext& context, ObjectKind kind, const ast::Name& name);
Error UnknownContext();

}  // namespace firn
