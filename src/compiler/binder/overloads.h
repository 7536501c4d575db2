#pragma once

#include <string>
#include <utility>
#include <vector>

#include "catalog/routine.h"
#include "compiler/binder/inputs.h"

/// From a call to the user's function or procedure that it means.
namespace firn {

/// The routines of `kind` called `name`. A bare name is looked for along `search_path`, and the first schema
/// that has one gives them all.
std::vector<ObjectPtr> FindOverloads(const Snapshot& catalog, const NameContext& names,
                                     std::string_view search_path, ObjectKind kind, const ast::Name& name);

/// The values of a call's arguments, in the order of ast::Call's `args` and then its `named_args`.
std::vector<ExprPtr> BindRoutineArguments(const ast::Call& call, FunctionRef<ExprPtr(const ast::Expr&)> bind);

struct RoutineCall {
  ObjectPtr routine;
  RoutineDefinition definition;
  std::vector<ExprPtr> arguments;  ///< One for each parameter, in its type; null where the default is meant.
};

/// The overload that needs the least conversion of `values`, which are BindRoutineArguments'. Throws if none
/// takes them. Requires: there are `overloads`.
RoutineCall ChooseOverload(const std::vector<ObjectPtr>& overloads, const ast::Call& call,
                           const std::vector<ExprPtr>& values, const Settings& settings);

}  // namespace firn
