#include "expr/function_call.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/decimal.h"
#include "expr/evaluator.h"
#include "expr/scalar_function.h"
#include "expr/typing.h"

namespace firn {
namespace {

/// A call without arguments, such as the current time, stays visible in the plan.
bool IsMadeOfConstants(const Expr& expr) {
  if (expr.is_constant()) return true;
  if (expr.args.empty() || (expr.function != nullptr && expr.function->is_volatile)) return false;
  return std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return IsMadeOfConstants(*arg); });
}

}  // namespace

FunctionCall::FunctionCall(std::string_view name, std::vector<ExprPtr> args, const Settings& settings)
    : name_(name), args_(std::move(args)), settings_(settings) {}

FunctionCall::~FunctionCall() = default;

ExprPtr FunctionCall::As(size_t index, const Type& to) const {
  if (!CanCast(type(index), to, CastMode::kImplicit)) throw Mismatch();
  return BindCast(arg(index), to, CastMode::kImplicit, settings_);
}

ExprPtr FunctionCall::Text(size_t index) const {
  return type(index).id == TypeId::kText ? arg(index) : As(index, Type::Text());
}

ExprPtr FunctionCall::TextOrBinary(size_t index) const {
  return type(index).id == TypeId::kBinary ? arg(index) : Text(index);
}

ExprPtr FunctionCall::Integer(size_t index) const {
  return type(index).id == TypeId::kNumber && type(index).scale == 0 ? arg(index) : As(index, Type::Number());
}

ExprPtr FunctionCall::Numeric(size_t index) const {
  if (type(index).is_numeric()) return arg(index);
  if (type(index).id == TypeId::kNull) return As(index, Type::Number(1));
  if (ExprPtr number = SpelledNumber(*arg(index))) return number;
  return As(index, Type::Float());
}

ExprPtr FunctionCall::Temporal(size_t index) const {
  const Type& from = type(index);
  if (from.id == TypeId::kDate || from.id == TypeId::kTime || from.is_timestamp()) return arg(index);
  return As(index, Type::Timestamp());
}

Value FunctionCall::Constant(size_t index, const ExprPtr& coerced) const {
  if (!IsMadeOfConstants(*coerced)) {
    throw Error(errors::kArgumentNotConstant,
                fmt::format("argument {} to function {} needs to be constant", index + 1, name_));
  }
  Value value = coerced->is_constant() ? coerced->value : EvaluateConstant(coerced, settings_);
  if (value.is_null()) throw InvalidValue(index, "NULL");
  return value;
}

std::string FunctionCall::ConstantText(size_t index) const { return Constant(index, Text(index)).string(); }

int FunctionCall::ConstantInteger(size_t index, int min, int max) const {
  const Int128 value = Constant(index, Integer(index)).integer();
  if (value < min || value > max) throw InvalidValue(index, FormatDecimal(value, 0));
  return static_cast<int>(value);
}

Error FunctionCall::Mismatch() const {
  std::string types;
  for (const ExprPtr& arg : args_) types += (types.empty() ? "" : ", ") + arg->type.ToString();
  return {errors::kInvalidArgumentTypes,
          fmt::format("Invalid argument types for function '{}': ({})", name_, types)};
}

Error FunctionCall::InvalidValue(size_t index, std::string_view value) const {
  return {errors::kInvalidPropertyValue,
          fmt::format("invalid value [{}] for parameter {} of function '{}'", value, index + 1, name_)};
}

ExprPtr Invoke(std::string_view implementation, std::initializer_list<ExprPtr> args, const Type& type) {
  return Invoke(implementation, std::vector(args), type);
}

ExprPtr Invoke(std::string_view implementation, std::vector<ExprPtr> args, const Type& type) {
  const ScalarFunction* function = FindImplementation(implementation);
  FIRN_CHECK(function != nullptr);
  return MakeCall(*function, std::move(args), type);
}

ExprPtr Folded(const ExprPtr& expr, const Settings& settings) {
  if (expr->is_constant() || !IsMadeOfConstants(*expr)) return expr;
  try {
    return MakeConstant(EvaluateConstant(expr, settings), expr->type);
  } catch (const Error&) {
    return expr;  // It may be in a branch that no row takes.
  }
}

ExprPtr SpelledNumber(const Expr& text) {
  if (!text.is_constant() || text.type.id != TypeId::kText || text.value.is_null()) return nullptr;
  Int128 rounded = 0;
  if (ParseDecimal(text.value.string(), kMaxPrecision, 0, rounded) == ParseStatus::kMalformed) return nullptr;
  return BindNumberLiteral(TrimSpace(text.value.string()));
}

}  // namespace firn
