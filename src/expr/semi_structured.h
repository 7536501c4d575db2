#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "data/variant/variant.h"
#include "expr/function_registry.h"
#include "expr/typing.h"

/// How functions take VARIANT, OBJECT and ARRAY values, and the typing rules that other files share.
namespace firn {

/// As a parameter of code for one row, says what the argument is coerced to. To give a semi-structured
/// value, the code writes its bytes or returns a view of them, and its overload says what it Returns.
template <Parameter kKind>
struct VariantParameter : Variant {
  static constexpr Parameter kParameter = kKind;
  using Variant::Variant;
};
using VariantArg = VariantParameter<Parameter::kVariant>;
using ArrayArg = VariantParameter<Parameter::kArray>;
using ObjectArg = VariantParameter<Parameter::kObject>;
using ElementArg = VariantParameter<Parameter::kElement>;
using SoughtArg = VariantParameter<Parameter::kSought>;

/// For a result: NULL if `value` is undefined.
inline std::optional<std::string_view> Defined(Variant value) {
  return value.empty() ? std::nullopt : std::optional<std::string_view>(value);
}

/// Whether a semi-structured `parameter` takes an argument of this type.
bool TakesAsVariant(Parameter parameter, const Type& type);
/// The argument as that parameter wants it. Throws the call's Mismatch.
ExprPtr VariantArgument(const FunctionCall& call, size_t index, Parameter parameter);

/// As CanCast and BindCast, for two different types of which one or both are semi-structured. A cast to text
/// gives it at its greatest length.
bool CanCastSemiStructured(const Type& from, const Type& to, CastMode mode);
ExprPtr CastSemiStructured(ExprPtr value, const Type& to);

/// Whether it is held as bytes that are not in the order of its values.
inline bool NeedsRanking(const Type& type) { return type.is_semi_structured() || type.collation != 0; }
/// For such a type, a BINARY that is ordered as `value` is, and from which Unranked gets it back: for
/// taking the least or greatest by machine value.
ExprPtr Ranked(const ExprPtr& value);
ExprPtr Unranked(ExprPtr ranked, const Type& type);

/// A bound lambda expression. `body` may also read other columns.
struct LambdaFunction {
  std::vector<Column> parameters;
  ExprPtr body;
};

// FILTER, TRANSFORM and REDUCE. `array` is an ARRAY, and each element is cast to the type of the last
// parameter. The body of a filter is a BOOLEAN; that of a reduction has the type of `initial` and of its
// first parameter.
ExprPtr FilterElements(ExprPtr array, const LambdaFunction& lambda, const Settings& settings);
ExprPtr TransformElements(ExprPtr array, const LambdaFunction& lambda, const Settings& settings);
ExprPtr ReduceElements(ExprPtr array, ExprPtr initial, const LambdaFunction& lambda,
                       const Settings& settings);

}  // namespace firn
