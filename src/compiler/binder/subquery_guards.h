#pragma once

#include <span>

#include "compiler/binder/pending.h"

namespace firn::binder {

/// A subquery is a join, which sees every row. This keeps those of `subqueries`, pending columns that nothing
/// but `value` reads, from failing for a row whose CASE or COALESCE does not come to them.
void GuardSubqueries(const ExprPtr& value, std::span<const ColumnId> subqueries, PendingColumns& pending);

}  // namespace firn::binder
