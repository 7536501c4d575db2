#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "services/statement_context.h"
#include "sql/session.h"

/// What SHOW and DESCRIBE have in common.
namespace firn {

inline constexpr Type kListedTime = Type::Timestamp(TypeId::kTimestampLtz, 3);

inline Value TextValue(std::string_view text) { return Value::String(std::string(text)); }
inline Value YesOrNo(bool yes) { return TextValue(yes ? "Y" : "N"); }
inline Value TrueOrFalse(bool value) { return TextValue(value ? "true" : "false"); }
inline Value TimeValue(int64_t nanos) { return Value::Integer(nanos - (nanos % kNanosPerMilli)); }

/// A statement whose rows are known once it is prepared.
PreparedStatement Listing(StatementType type, ResultBuilder rows);

/// Whether `name` passes the statement's LIKE, STARTS WITH and FROM.
bool IsListed(const StatementContext& context, const ast::Show& statement, const std::string& name);

/// The objects of these kinds that the statement's IN clause, or else the session's context, takes in and the
/// role may see, in order of database, schema and name. Requires: the kinds have one kind of parent.
std::vector<ObjectPtr> ObjectsInScope(StatementContext& context, const ast::Show& statement,
                                      const std::vector<ObjectKind>& kinds);

/// A table's columns, or a view's in the same form.
std::vector<TableColumn> ColumnsOf(const Object& relation);

// describe.cc
PreparedStatement PrepareShowColumns(StatementContext& context, const ast::Show& statement);

}  // namespace firn
