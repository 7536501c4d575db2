#pragma once

#include <span>
#include <string>
#include <string_view>

#include "expr/expr.h"

namespace firn {

class StatementContext;

/// GET_DDL(type, name [, qualify]): the statements that would make the object again.
ExprPtr BindGetDdl(StatementContext& context, std::span<const ExprPtr> args);

/// `text` as a string literal.
std::string QuotedText(std::string_view text);

}  // namespace firn
