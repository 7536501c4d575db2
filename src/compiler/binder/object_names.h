#pragma once

#include <string_view>

#include "compiler/binder/inputs.h"

/// From a name as written to an object of the catalog, with Snowflake's errors. `verb`, such as "SELECT" or
/// "CREATE TABLE", goes into the error for a session that has no current database or schema.
namespace firn {

inline constexpr std::string_view kInformationSchema = "INFORMATION_SCHEMA";

/// The database and schema that hold `object`. Requires: a schema does.
NameContext HomeOf(const Snapshot& catalog, const Object& object);
ast::Name FullName(const Snapshot& catalog, const Object& object);
/// Those of `search_path`, the session parameter, that exist.
std::vector<ObjectPtr> SearchedSchemas(const Snapshot& catalog, const NameContext& names,
                                       std::string_view search_path);

/// The account, database or schema in which `name` would hold an object of `kind`. Throws if there is none.
ObjectPtr ResolveParent(const Snapshot& catalog, const NameContext& names, ObjectKind kind,
                        const ast::Name& name, std::string_view verb);

/// The object that `name` means in DDL and DML, where a bare name is in the current schema; it may be of any
/// kind that shares names with `kind`. Null if there is none. Throws as ResolveParent does.
ObjectPtr FindObject(const Snapshot& catalog, const NameContext& names, ObjectKind kind,
                     const ast::Name& name, std::string_view verb);

/// As FindObject, but throws errors::kUnknownTable or errors::kUnknownObject instead of giving null.
ObjectPtr ResolveObject(const Snapshot& catalog, const NameContext& names, ObjectKind kind,
                        const ast::Name& name, std::string_view verb);

/// Throws errors::kWrongObjectKind unless `object` is of exactly `kind`.
void CheckKind(const Object& object, ObjectKind kind);

/// The table or view that `name` means in a query, where a bare name is looked for along `search_path`, the
/// session parameter. Throws errors::kUnknownTable.
ObjectPtr ResolveRelation(const Snapshot& catalog, const NameContext& names, std::string_view search_path,
                          const ast::Name& name);

}  // namespace firn
