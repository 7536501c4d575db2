#include "compiler/binder/overloads.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error_codes.h"
#include "base/serial.h"
#include "compiler/binder/object_names.h"
#include "expr/typing.h"

namespace firn {
namespace {

/// None if `from` does not convert by itself.
std::optional<int> ConversionCost(const Type& from, const Type& to) {
  if (from.id == to.id || from.id == TypeId::kNull) return 0;
  if (!CanCast(from, to, CastMode::kImplicit)) return std::nullopt;
  if ((from.is_numeric() && to.is_numeric()) || to.is_timestamp()) return 1;
  return to.id == TypeId::kText ? 2 : 3;
}

/// `values` in the order of `parameters`. None if the call does not have their shape.
std::optional<std::vector<ExprPtr>> MatchParameters(const std::vector<RoutineField>& parameters,
                                                    const ast::Call& call,
                                                    const std::vector<ExprPtr>& values) {
  if (values.size() > parameters.size()) return std::nullopt;
  std::vector<ExprPtr> matched(parameters.size());
  std::copy_n(values.begin(), call.args.size(), matched.begin());
  for (size_t i = 0; i < call.named_args.size(); ++i) {
    const size_t place =
        std::ranges::find(parameters, call.named_args[i].name.text, &RoutineField::name) - parameters.begin();
    if (place == parameters.size() || matched[place]) return std::nullopt;
    matched[place] = values[call.args.size() + i];
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!matched[i] && !parameters[i].default_text) return std::nullopt;
  }
  return matched;
}

std::optional<int> CostOf(const RoutineCall& call) {
  int total = 0;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (!call.arguments[i]) continue;
    const std::optional<int> cost =
        ConversionCost(call.arguments[i]->type, call.definition.parameters[i].type);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

Error NoOverload(const std::vector<ObjectPtr>& overloads, const ast::Call& call,
                 const std::vector<ExprPtr>& values) {
  const std::vector<RoutineField> parameters =
      Deserialize<RoutineDefinition>(overloads.front()->details).parameters;
  const size_t least =
      std::ranges::count(parameters, std::optional<std::string>(), &RoutineField::default_text);
  if (overloads.size() == 1 && (values.size() > parameters.size() || values.size() < least)) {
    const bool many = values.size() > parameters.size();
    return {
        many ? errors::kTooManyArguments : errors::kTooFewArguments,
        fmt::format("{} arguments for function [{}], expected {}, got {}", many ? "too many" : "not enough",
                    call.name.last(), many ? parameters.size() : least, values.size()),
        call.position};
  }
  std::vector<std::string> types;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string name =
        i < call.args.size() ? "" : call.named_args[i - call.args.size()].name.text + " => ";
    types.push_back(name + values[i]->type.ToString());
  }
  return {
      errors::kInvalidArgumentTypes,
      fmt::format("Invalid argument types for function '{}': ({})", call.name.last(), fmt::join(types, ", ")),
      call.position};
}

}  // namespace

std::vector<ObjectPtr> FindOverloads(const Snapshot& catalog, const NameContext& names,
                                     std::string_view search_path, ObjectKind kind, const ast::Name& name) {
  const std::vector<ObjectPtr> schemas =
      name.parts.size() == 1 ? SearchedSchemas(catalog, names, search_path)
                             : std::vector{ResolveParent(catalog, names, kind, name, "SELECT")};
  for (const ObjectPtr& schema : schemas) {
    std::vector<ObjectPtr> routines = catalog.List(schema->id, kind);
    // A temporary one hides a lasting one of the same name.
    std::erase_if(routines, [&](const ObjectPtr& routine) {
      return PlainName(*routine) != name.last() || (names.is_visible && !names.is_visible(*routine)) ||
             catalog.Find(schema->id, kind, routine->name)->id != routine->id;
    });
    if (!routines.empty()) return routines;
  }
  return {};
}

std::vector<ExprPtr> BindRoutineArguments(const ast::Call& call,
                                          FunctionRef<ExprPtr(const ast::Expr&)> bind) {
  if (call.distinct || call.over || !call.within_group.empty()) {
    throw Error(errors::kInvalidStatement, call.name.last() + " is not an aggregate or a window function.");
  }
  std::vector<ExprPtr> values;
  values.reserve(call.args.size() + call.named_args.size());
  for (const ast::ExprPtr& arg : call.args) values.push_back(bind(*arg));
  for (const ast::NamedArgument& arg : call.named_args) values.push_back(bind(*arg.value));
  return values;
}

RoutineCall ChooseOverload(const std::vector<ObjectPtr>& overloads, const ast::Call& call,
                           const std::vector<ExprPtr>& values, const Settings& settings) {
  RoutineCall best;
  int least = 0;
  for (const ObjectPtr& routine : overloads) {
    RoutineCall candidate{routine, Deserialize<RoutineDefinition>(routine->details)};
    auto matched = MatchParameters(candidate.definition.parameters, call, values);
    if (!matched) continue;
    candidate.arguments = *std::move(matched);
    const std::optional<int> cost = CostOf(candidate);
    if (!cost || (best.routine && *cost >= least)) continue;
    least = *cost;
    best = std::move(candidate);
  }
  if (!best.routine) throw NoOverload(overloads, call, values);
  for (size_t i = 0; i < best.arguments.size(); ++i) {
    ExprPtr& value = best.arguments[i];
    if (value) value = BindCast(value, best.definition.parameters[i].type, CastMode::kImplicit, settings);
  }
  return best;
}

}  // namespace firn
