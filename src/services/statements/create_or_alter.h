#pragma once

#include "services/statement_context.h"
#include "sql/ddl.h"

namespace firn {

/// While preparing: throws unless the statement is a form of CREATE OR ALTER that Firn has.
void CheckCreateOrAlter(const ast::Create& statement, ObjectKind kind);

/// `existing` as `draft` defines it. It keeps its identity, owner, grants and rows.
Object Redefined(const Snapshot& snapshot, Object existing, const Object& draft);

}  // namespace firn
