#pragma once

#include "sql/grammar/cursor.h"

namespace firn::grammar {

/// Reads a statement of sql/access.h from its first word. Null, with nothing taken, if none is next.
ast::StatementPtr AcceptAccessControl(Cursor& in);

}  // namespace firn::grammar
