#pragma once

#include "services/statement_context.h"
#include "services/statements/named_rows.h"

/// The views of INFORMATION_SCHEMA, with Snowflake's columns in Snowflake's order.
namespace firn::information {

inline Value YesNo(bool yes) { return Value::String(yes ? "YES" : "NO"); }

/// Fills PREFIX_CATALOG, PREFIX_SCHEMA and PREFIX_NAME of a new row.
void AddNamed(const Snapshot& snapshot, const Object& object, std::string_view prefix, NamedRows& rows);
/// Fills `owner_column`, CREATED, LAST_ALTERED and COMMENT of the last row.
void AddHistory(const Snapshot& snapshot, const Object& object, std::string_view owner_column,
                NamedRows& rows);
/// Fills the last row's lengths and numeric precision.
void AddTypeSizes(const Type& type, NamedRows& rows);

// relation_views.cc
std::vector<ObjectPtr> RelationsOf(const StatementContext& context, const Object& database);
NamedRows Tables(const StatementContext& context, const Object& database);
NamedRows Views(const StatementContext& context, const Object& database);
NamedRows Columns(const StatementContext& context, const Object& database);
NamedRows TableConstraints(const StatementContext& context, const Object& database);
NamedRows ReferentialConstraints(const StatementContext& context, const Object& database);

// loading_views.cc
NamedRows LoadHistory(const StatementContext& context, const Object& database);
NamedRows Stages(const StatementContext& context, const Object& database);
NamedRows Pipes(const StatementContext& context, const Object& database);

// object_views.cc
NamedRows CatalogName(const StatementContext& context, const Object& database);
NamedRows Databases(const StatementContext& context, const Object& database);
NamedRows Schemata(const StatementContext& context, const Object& database);
NamedRows FileFormats(const StatementContext& context, const Object& database);
NamedRows Sequences(const StatementContext& context, const Object& database);
NamedRows Functions(const StatementContext& context, const Object& database);
NamedRows Procedures(const StatementContext& context, const Object& database);

// privilege_views.cc
NamedRows ObjectPrivileges(const StatementContext& context, const Object& database);
NamedRows UsagePrivileges(const StatementContext& context, const Object& database);
NamedRows TablePrivileges(const StatementContext& context, const Object& database);
NamedRows EnabledRoles(const StatementContext& context, const Object& database);
NamedRows ApplicableRoles(const StatementContext& context, const Object& database);

}  // namespace firn::information
