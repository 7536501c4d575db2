// The result types of arithmetic. expr/arithmetic.h has its implementations.

#include <algorithm>

#include "expr/arithmetic.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/typing.h"

namespace firn {
namespace {

/// Products and quotients gain digits after the point only up to this many.
constexpr int kScaleLimit = 12;

int Leading(const Type& type) { return type.precision - type.scale; }
Type NumberOf(int leading, int scale) {
  return Type::Number(std::clamp(leading + scale, 1, kMaxPrecision), scale);
}

Type SumType(const Type& a, const Type& b) {
  return NumberOf(std::max(Leading(a), Leading(b)) + 1, std::max(a.scale, b.scale));
}
Type ProductType(const Type& a, const Type& b) {
  return NumberOf(Leading(a) + Leading(b),
                  std::min(a.scale + b.scale, std::max<int>({a.scale, b.scale, kScaleLimit})));
}
Type QuotientType(const Type& a, const Type& b) {
  return NumberOf(Leading(a) + b.scale, std::max<int>(a.scale, std::min(a.scale + 6, kScaleLimit)));
}
Type RemainderType(const Type& a, const Type& b) {
  return NumberOf(std::max(Leading(a), Leading(b)), std::max(a.scale, b.scale));
}

ExprPtr BindArithmetic(const FunctionCall& call, const ScalarFunction& function,
                       Type (*result_type)(const Type&, const Type&)) {
  const ExprPtr a = call.Numeric(0);
  const ExprPtr b = call.Numeric(1);
  if (a->type.id == TypeId::kNumber && b->type.id == TypeId::kNumber) {
    return MakeCall(function, {a, b}, result_type(a->type, b->type));
  }
  return MakeCall(function, {call.As(0, Type::Float()), call.As(1, Type::Float())}, Type::Float());
}

ExprPtr Negate(const ExprPtr& number) {
  if (!number->is_constant()) return MakeCall(arithmetic::Negate(), {number}, number->type);
  const Value& value = number->value;
  if (value.is_null()) return number;
  return MakeConstant(value.is_double() ? Value::Double(-value.real()) : Value::Integer(-value.integer()),
                      number->type);
}

ExprPtr AddDays(const FunctionCall& call, const ExprPtr& date, const ExprPtr& days) {
  return BindFunction("DATEADD", {MakeText("day"), days, date}, call.settings());
}

ExprPtr BindPlus(const FunctionCall& call) {
  if (call.size() == 1) return call.Numeric(0);
  if (call.type(0).id == TypeId::kDate) return AddDays(call, call.arg(0), call.Integer(1));
  if (call.type(1).id == TypeId::kDate) return AddDays(call, call.arg(1), call.Integer(0));
  return BindArithmetic(call, arithmetic::Add(), SumType);
}

ExprPtr BindMinus(const FunctionCall& call) {
  if (call.size() == 1) return Negate(call.Numeric(0));
  if (call.type(0).id != TypeId::kDate && call.type(1).id != TypeId::kDate) {
    return BindArithmetic(call, arithmetic::Subtract(), SumType);
  }
  if (call.type(0).is_timestamp() || call.type(1).is_timestamp()) throw call.Mismatch();
  if (call.type(1).is_numeric() || call.type(1).id == TypeId::kNull || SpelledNumber(*call.arg(1))) {
    return AddDays(call, call.arg(0), Negate(call.Integer(1)));
  }
  return MakeCall(arithmetic::Subtract(), {call.As(0, Type::Date()), call.As(1, Type::Date())},
                  Type::Number(9));
}

ExprPtr BindDivide(const FunctionCall& call) {
  return BindArithmetic(call, arithmetic::Divide(), QuotientType);
}

ExprPtr BindDiv0(const FunctionCall& call) {
  const ExprPtr quotient = BindDivide(call);
  const ExprPtr& divisor = quotient->args[1];
  const ExprPtr zero = MakeInteger(0, Type::Number(1));
  ExprPtr is_zero = BindComparison(CompareOp::kEqual, divisor, zero, call.settings());
  if (call.name() == "DIV0NULL") is_zero = MakeOr({is_zero, MakeIsNull(divisor)});
  return MakeCase({MakeAnd({is_zero, MakeNot(MakeIsNull(quotient->args[0]))}),
                   BindCast(zero, quotient->type, CastMode::kImplicit, call.settings()), quotient},
                  quotient->type);
}

}  // namespace

void AddOperators(FunctionRegistry& registry) {
  for (const auto function : {arithmetic::Add, arithmetic::Subtract, arithmetic::Multiply, arithmetic::Divide,
                              arithmetic::Remainder, arithmetic::Negate, arithmetic::Mean}) {
    registry.Adopt(function());
  }
  registry.AddRule("+", {1, 2}, BindPlus);
  registry.AddRule("-", {1, 2}, BindMinus);
  registry.AddRule("NEGATE", {1, 1}, BindMinus);
  registry.AddRule("*", {2, 2}, [](const FunctionCall& call) {
    return BindArithmetic(call, arithmetic::Multiply(), ProductType);
  });
  registry.AddRule("/", {2, 2}, BindDivide);
  registry.AddRule("% MOD", {2, 2}, [](const FunctionCall& call) {
    return BindArithmetic(call, arithmetic::Remainder(), RemainderType);
  });
  registry.AddRule("DIV0 DIV0NULL", {2, 2}, BindDiv0);
  registry.MarkRepeated("DIV0 DIV0NULL", 2);
}

}  // namespace firn
