#pragma once

#include "base/function_ref.h"
#include "data/statistics.h"
#include "expr/expr.h"
#include "expr/settings.h"

namespace firn {

/// What statistics say of a predicate over some rows.
enum class Matches : uint8_t { kNone, kSome, kAll };

/// Gives the range of a column, or null if nothing is known of it.
using RangeLookup = FunctionRef<const ColumnRange*(ColumnId)>;

/// kNone only if `predicate` is TRUE for no row within the ranges, and kAll only if it is for every one.
/// Never throws for bad data.
Matches TestRanges(const Expr& predicate, RangeLookup ranges, const Settings& settings);

}  // namespace firn
