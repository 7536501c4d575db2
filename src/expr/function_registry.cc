#include "expr/function_registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "expr/aggregates/sketches.h"
#include "expr/collated.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"
#include "expr/typing.h"

namespace firn {
namespace {

std::vector<std::string_view> SplitNames(std::string_view names) {
  std::vector<std::string_view> result;
  for (size_t start = 0; start < names.size();) {
    result.push_back(names.substr(start, names.find(' ', start) - start));
    start += result.back().size() + 1;
  }
  return result;
}

Type TypeFor(Parameter parameter) {
  switch (parameter) {
    case Parameter::kBoolean:
      return Type::Boolean();
    case Parameter::kInteger:
      return Type::Number();
    case Parameter::kFloat:
      return Type::Float();
    case Parameter::kDate:
      return Type::Date();
    case Parameter::kBinary:
      return Type::Binary();
    default:
      return Type::Text();
  }
}

bool TakesAsItIs(Parameter parameter, const Type& type) {
  if (parameter == Parameter::kTextOrBinary && type.id == TypeId::kBinary) return true;
  return type.id == TypeFor(parameter).id && type.scale == 0;
}

bool Accepts(const Overload& overload, const FunctionCall& call) {
  const size_t count = overload.parameters.size();
  if (call.size() > count || call.size() + overload.defaults.size() < count) return false;
  for (size_t i = 0; i < call.size(); ++i) {
    const Parameter parameter = overload.parameters[i];
    if (parameter >= Parameter::kVariant) {
      if (!TakesAsVariant(parameter, call.type(i))) return false;
    } else if (!TakesAsItIs(parameter, call.type(i)) &&
               !CanCast(call.type(i), TypeFor(parameter), CastMode::kImplicit)) {
      return false;
    }
  }
  return true;
}

ExprPtr BindOverload(const Overload& overload, const FunctionCall& call) {
  const size_t required = overload.parameters.size() - overload.defaults.size();
  std::vector<ExprPtr> args;
  for (size_t i = 0; i < overload.parameters.size(); ++i) {
    const Type type = TypeFor(overload.parameters[i]);
    if (i >= call.size()) {
      args.push_back(MakeConstant(overload.defaults[i - required], type));
    } else if (overload.parameters[i] >= Parameter::kVariant) {
      args.push_back(VariantArgument(call, i, overload.parameters[i]));
    } else {
      args.push_back(TakesAsItIs(overload.parameters[i], call.type(i)) ? call.arg(i) : call.As(i, type));
    }
  }
  const Type result = overload.result ? *overload.result : args[0]->type;
  return Invoke(overload.implementation, std::move(args), result);
}

}  // namespace

Overload& Overload::Defaults(std::initializer_list<Value> values) {
  defaults = values;
  return *this;
}

Overload& Overload::Returns(const Type& type) {
  result = type;
  return *this;
}

Overload& Overload::KeepsType() {
  result.reset();
  return *this;
}

struct FunctionRegistry::Tables {
  std::map<std::string, FunctionDefinition, std::less<>> functions;
  std::map<std::string_view, const ScalarFunction*> implementations;
  std::list<ScalarFunction> own_implementations;
  std::list<Overload> overloads;
};

FunctionRegistry::FunctionRegistry() : tables_(std::make_unique<Tables>()) {
  for (const auto& [heading, add] : kFunctionFamilies) {
    family_ = heading;
    add(*this);
  }
  family_ = "States of aggregates";
  AddSketchFunctions(*this);
  for (auto& [name, function] : tables_->functions) {
    if (function.rule == nullptr) function.arity = {SIZE_MAX, 0};
    for (const Overload* overload : function.overloads) {
      function.arity.min =
          std::min(function.arity.min, overload->parameters.size() - overload->defaults.size());
      function.arity.max = std::max(function.arity.max, overload->parameters.size());
    }
  }
}

FunctionRegistry::~FunctionRegistry() = default;

const FunctionRegistry& FunctionRegistry::Get() {
  static const FunctionRegistry registry;
  return registry;
}

const FunctionDefinition* FunctionRegistry::Find(std::string_view name) const {
  const auto found = tables_->functions.find(name);
  return found == tables_->functions.end() ? nullptr : &found->second;
}

const ScalarFunction* FunctionRegistry::FindImplementation(std::string_view name) const {
  const auto found = tables_->implementations.find(name);
  return found == tables_->implementations.end() ? nullptr : found->second;
}

std::vector<const FunctionDefinition*> FunctionRegistry::List() const {
  std::vector<const FunctionDefinition*> list;
  list.reserve(tables_->functions.size());
  for (const auto& [name, function] : tables_->functions) list.push_back(&function);
  return list;
}

FunctionDefinition& FunctionRegistry::Define(std::string_view name) {
  FunctionDefinition& function = tables_->functions[std::string(name)];
  FIRN_CHECK(function.rule == nullptr);
  function.name = name;
  function.family = family_;
  return function;
}

void FunctionRegistry::AddRule(std::string_view names, Arity arity, TypingRule rule,
                               std::optional<size_t> date_part_argument) {
  for (const std::string_view name : SplitNames(names)) {
    FunctionDefinition& function = Define(name);
    FIRN_CHECK(function.overloads.empty());
    function.arity = arity;
    function.rule = rule;
    function.date_part_argument = date_part_argument;
  }
}

void FunctionRegistry::MarkRepeated(std::string_view names, size_t count) {
  for (const std::string_view name : SplitNames(names))
    tables_->functions.at(std::string(name)).repeated_arguments = count;
}

Overload& FunctionRegistry::AddOverload(std::string_view names, Behavior behavior, KernelMaker make,
                                        std::initializer_list<Parameter> parameters, Type result) {
  const std::vector<std::string_view> all = SplitNames(names);
  std::string implementation = AsciiLower(all[0]);
  if (const size_t earlier = Define(all[0]).overloads.size(); earlier > 0) {
    implementation += fmt::format("_{}", earlier + 1);
  }
  AddImplementation(implementation, behavior, KernelInput::kValues, make);
  Overload& overload = tables_->overloads.emplace_back(Overload{implementation, parameters, {}, result});
  for (const std::string_view name : all) Define(name).overloads.push_back(&overload);
  return overload;
}

void FunctionRegistry::AddImplementation(std::string_view name, Behavior behavior, KernelInput input,
                                         KernelMaker make) {
  Adopt(tables_->own_implementations.emplace_back(ScalarFunction{
      .name = std::string(name),
      .make_kernel = make,
      .input = input,
      .is_volatile = behavior == Behavior::kVolatile,
      .can_fail = behavior == Behavior::kFallible || behavior == Behavior::kMonotonicButFallible,
      .is_monotonic = behavior == Behavior::kMonotonic || behavior == Behavior::kMonotonicButFallible,
  }));
}

void FunctionRegistry::Adopt(const ScalarFunction& function) {
  const bool is_new = tables_->implementations.emplace(function.name, &function).second;
  FIRN_CHECK(is_new);
}

const ScalarFunction* FindImplementation(std::string_view name) {
  return FunctionRegistry::Get().FindImplementation(name);
}

ExprPtr BindFunction(std::string_view name, std::vector<ExprPtr> args, const Settings& settings) {
  const FunctionDefinition* function = FunctionRegistry::Get().Find(name);
  if (function == nullptr) {
    if (IsMissingFunction(name)) throw NotImplemented(name);
    throw Error(errors::kUnknownFunction, fmt::format("Unknown function {}", name));
  }
  if (args.size() < function->arity.min) {
    throw Error(errors::kTooFewArguments,
                fmt::format("not enough arguments for function [{}], expected {}, got {}", name,
                            function->arity.min, args.size()));
  }
  if (args.size() > function->arity.max) {
    throw Error(errors::kTooManyArguments,
                fmt::format("too many arguments for function [{}] expected {}, got {}", name,
                            function->arity.max, args.size()));
  }
  const FunctionCall call(name, std::move(args), settings);
  if (std::ranges::any_of(call.args(), [](const ExprPtr& arg) { return arg->type.collation != 0; })) {
    if (ExprPtr collated = BindCollatedCall(call)) return collated;
  }
  if (function->rule != nullptr) return function->rule(call);
  for (const Overload* overload : function->overloads) {
    if (Accepts(*overload, call)) return BindOverload(*overload, call);
  }
  throw call.Mismatch();
}

bool IsScalarFunction(std::string_view name) { return FunctionRegistry::Get().Find(name) != nullptr; }

bool RepeatsArgument(std::string_view name, size_t index) {
  const FunctionDefinition* function = FunctionRegistry::Get().Find(name);
  return function != nullptr && index < function->repeated_arguments;
}

std::optional<size_t> DatePartArgument(std::string_view name) {
  const FunctionDefinition* function = FunctionRegistry::Get().Find(name);
  return function == nullptr ? std::nullopt : function->date_part_argument;
}

}  // namespace firn
