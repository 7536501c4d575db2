#pragma once

#include <unordered_set>

#include "compiler/binder/from.h"

namespace firn::binder {

/// Turns the comma joins of `from` into the outer joins that `column(+)` in the WHERE clause asks for. Gives
/// the terms of that clause that have become their conditions.
std::unordered_set<const ast::Expr*> JoinByOuterMarks(const ast::Select& select, FromClause& from,
                                                      const Environment& environment);

}  // namespace firn::binder
