#pragma once

#include <optional>
#include <vector>

#include "compiler/binder/expression_binder.h"
#include "compiler/binder/from.h"

/// SQL functions. A call is replaced by the function's body, which reads with its owner's rights as a view
/// does.
namespace firn::binder {

/// Null if the catalog has no function of that name.
ExprPtr BindUserFunction(const ast::Call& call, ExpressionBinder& binder);
/// None if the catalog has no function of that name.
std::optional<Relation> BindUserTableFunction(const ast::Call& call, const Environment& environment);

/// The call whose body is being bound.
struct FunctionFrame {
  std::vector<NamedValue> arguments;
  const ExpressionBinder* body = nullptr;  ///< The outermost, to which the arguments are like columns.
};

}  // namespace firn::binder

namespace firn {

/// Binds the body of a function that is being created, and gives the objects that it uses.
std::vector<ObjectUse> CheckFunction(const ObjectPtr& function, const BindInputs& inputs);

}  // namespace firn
