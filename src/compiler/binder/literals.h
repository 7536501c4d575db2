#pragma once

#include "compiler/binder/context.h"

/// The expressions whose values come with the statement.
namespace firn::binder {

ExprPtr BindLiteral(const ast::Literal& literal);
ExprPtr BindVariable(const ast::Variable& variable, const Environment& environment);
ExprPtr BindMarker(const ast::BindMarker& marker, const Environment& environment);

}  // namespace firn::binder
