#pragma once

#include "data/collation.h"
#include "expr/function_call.h"

/// The typing rules of text that has a collation. The engine and the functions know only bytes, so these
/// spell out what the collation means.
namespace firn {

/// `text` under another collation, or under none.
ExprPtr WithCollation(ExprPtr text, Collation collation);

/// The ComparisonKey of collated text.
ExprPtr CollationKey(ExprPtr text);

/// Binds a call that has a collated argument. Null if the function's own rule serves as it is.
ExprPtr BindCollatedCall(const FunctionCall& call);

}  // namespace firn
