#pragma once

#include <string>

#include "base/function_ref.h"
#include "expr/expr.h"

namespace firn {

/// `expr` as people read it: like SQL, but not for parsing, and with long lists and texts cut short.
std::string ExprText(const Expr& expr, FunctionRef<std::string(ColumnId)> column_name);

}  // namespace firn
