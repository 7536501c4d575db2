#pragma once

#include "sql/grammar/cursor.h"

namespace firn::grammar {

/// Reads what follows `MATCH_RECOGNIZE (`.
ast::TablePtr ReadMatchRecognize(Cursor& in, ast::TablePtr input);

}  // namespace firn::grammar
