#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/function_call.h"
#include "expr/row_kernel.h"
#include "expr/scalar_function.h"

namespace firn {

/// What the optimizer may assume of an implementation; see ScalarFunction.
enum class Behavior : uint8_t { kFallible, kTotal, kMonotonic, kMonotonicButFallible, kVolatile };

/// What an argument is coerced to.
enum class Parameter : uint8_t {
  kBoolean,
  kInteger,
  kFloat,
  kDate,
  kText,
  kBinary,
  kTextOrBinary,
  // The rest are for expr/semi_structured.h.
  kVariant,
  kArray,    ///< A VARIANT that holds anything else is NULL.
  kObject,   ///< Likewise.
  kElement,  ///< A value of any type as a VARIANT, and NULL as undefined.
  kSought,   ///< Likewise, but only of the types that coerce to VARIANT.
};

/// One typed form of a function, as its C++ signature gives it.
struct Overload {
  std::string implementation;
  std::vector<Parameter> parameters;
  std::vector<Value> defaults;  ///< Of the last parameters.
  std::optional<Type> result;   ///< None: that of the first argument.

  Overload& Defaults(std::initializer_list<Value> values);
  Overload& Returns(const Type& type);
  Overload& KeepsType();
};

struct Arity {
  size_t min = 0;
  size_t max = SIZE_MAX;
};

/// A function's own typing rule. It is called with a number of arguments that its Arity allows.
using TypingRule = ExprPtr (*)(const FunctionCall& call);

/// A name that SQL can call. It has a `rule` or `overloads`.
struct FunctionDefinition {
  std::string name;
  std::string_view family;
  Arity arity;
  TypingRule rule = nullptr;
  std::vector<const Overload*> overloads;
  std::optional<size_t> date_part_argument;
  size_t repeated_arguments = 0;
};

/// The built-in scalar functions. Each file of expr/functions/ adds one family, and functions/families.h
/// lists them. Wherever `names` is taken, it holds a function's names with spaces between.
class FunctionRegistry {
 public:
  static const FunctionRegistry& Get();

  const FunctionDefinition* Find(std::string_view name) const;
  const ScalarFunction* FindImplementation(std::string_view name) const;
  /// In order of name, operators included.
  std::vector<const FunctionDefinition*> List() const;

  /// Adds a function, or one more overload of it, from code for one row (see expr/row_kernel.h). A call takes
  /// the first overload that its arguments coerce to. The first one's implementation has the first of `names`
  /// in lower case. Integer results are NUMBER(9,0), (18,0) or (38,0) by their C++ type.
  template <class Row>
  Overload& AddScalar(std::string_view names, Behavior behavior) {
    using Shape = row_kernel::SignatureOf<Row>;
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> Overload& {
      return AddOverload(names, behavior, &Make<row_kernel::Loop<Row>>,
                         {ParameterOf<typename Shape::template Param<kIndex>>()...},
                         TypeOf<typename Shape::Result>());
    }(std::make_index_sequence<Shape::kInputs>());
  }
  template <auto kFunction>
  Overload& AddScalar(std::string_view names, Behavior behavior) {
    return AddScalar<row_kernel::Calls<kFunction>>(names, behavior);
  }
  template <class Lambda>
  Overload& AddLambda(std::string_view names, Behavior behavior, Lambda /*row*/) {
    return AddScalar<Lambda>(names, behavior);
  }

  /// Adds a function that types its calls itself, in terms of other functions or of Invoke.
  void AddRule(std::string_view names, Arity arity, TypingRule rule,
               std::optional<size_t> date_part_argument = {});

  /// Declares that these functions' rules use their first `count` arguments more than once.
  void MarkRepeated(std::string_view names, size_t count);

  /// Add an implementation for Invoke, from code for one row.
  template <class Row>
  void Implement(std::string_view name, Behavior behavior) {
    AddImplementation(name, behavior, KernelInput::kValues, &Make<row_kernel::Loop<Row>>);
  }
  template <auto kFunction>
  void Implement(std::string_view name, Behavior behavior) {
    Implement<row_kernel::Calls<kFunction>>(name, behavior);
  }
  /// The same from a Kernel, constructed from nothing or from `(const Expr& call, const Settings&)`.
  template <class WholeKernel>
  void ImplementKernel(std::string_view name, Behavior behavior, KernelInput input) {
    AddImplementation(name, behavior, input, &Make<WholeKernel>);
  }
  /// The same for one that is defined elsewhere, and lives as long as the process.
  void Adopt(const ScalarFunction& function);

 private:
  struct Tables;
  using KernelMaker = decltype(ScalarFunction::make_kernel);

  FunctionRegistry();
  ~FunctionRegistry();

  template <class K>
  static std::unique_ptr<Kernel> Make(const Expr& call, const Settings& settings) {
    // Not make_unique: a unique_ptr type for every kernel is slow to compile.
    if constexpr (std::is_default_constructible_v<K>) {
      return std::unique_ptr<Kernel>(static_cast<Kernel*>(new K));
    } else {
      return std::unique_ptr<Kernel>(static_cast<Kernel*>(new K(call, settings)));
    }
  }

  template <class T>
  static constexpr Parameter ParameterOf() {
    if constexpr (requires { T::kParameter; }) return T::kParameter;
    if (std::is_same_v<T, bool>) return Parameter::kBoolean;
    if (std::is_same_v<T, double>) return Parameter::kFloat;
    if (std::is_same_v<T, Date>) return Parameter::kDate;
    if (std::is_same_v<T, std::string_view>) return Parameter::kText;
    if (std::is_same_v<T, Binary>) return Parameter::kBinary;
    return std::is_same_v<T, Octets> ? Parameter::kTextOrBinary : Parameter::kInteger;
  }
  template <class T>
  static constexpr Type TypeOf() {
    if (std::is_same_v<T, bool>) return Type::Boolean();
    if (std::is_same_v<T, double>) return Type::Float();
    if (std::is_same_v<T, Date>) return Type::Date();
    if (std::is_same_v<T, std::string_view>) return Type::Text();
    if (std::is_same_v<T, int32_t>) return Type::Number(9);
    return std::is_same_v<T, int64_t> ? Type::Number(18) : Type::Number();
  }

  Overload& AddOverload(std::string_view names, Behavior behavior, KernelMaker make,
                        std::initializer_list<Parameter> parameters, Type result);
  void AddImplementation(std::string_view name, Behavior behavior, KernelInput input, KernelMaker make);
  FunctionDefinition& Define(std::string_view name);

  std::unique_ptr<Tables> tables_;
  std::string_view family_;  // The one being added.
};

}  // namespace firn
