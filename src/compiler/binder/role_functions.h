#pragma once

#include <string>

#include "compiler/binder/expression_binder.h"

namespace firn::binder {

/// IS_ROLE_IN_SESSION and the other functions of the session's roles. Null if `name` is not one.
ExprPtr BindRoleFunction(const std::string& name, const ast::Call& call, ExpressionBinder& binder);

}  // namespace firn::binder
