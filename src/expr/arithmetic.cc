#include "expr/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error_codes.h"
#include "data/int_math.h"
#include "data/kernels/integers.h"
#include "data/masks.h"
#include "data/value_text.h"

namespace firn::arithmetic {
namespace {

using kernels::Operation;

[[noreturn]] void ThrowOverflow() {
  throw Error(errors::kNumberRange, "Number out of representable range: the result has more than 38 digits");
}

[[noreturn]] void ThrowDivisionByZero() { throw Error(errors::kDivisionByZero, "Division by zero"); }

std::optional<Int128> Checked(Operation operation, Int128 a, Int128 b) {
  Int128 result = 0;
  const bool wrapped = operation == Operation::kAdd        ? __builtin_add_overflow(a, b, &result)
                       : operation == Operation::kSubtract ? __builtin_sub_overflow(a, b, &result)
                                                           : __builtin_mul_overflow(a, b, &result);
  if (wrapped || result > kMaxUnscaled || result < -kMaxUnscaled) return std::nullopt;
  return result;
}

std::optional<Bounds> ResultBounds(Operation operation, Bounds a, Bounds b) {
  Bounds bounds{kMaxUnscaled, -kMaxUnscaled};
  for (const Int128 x : {a.min, a.max}) {
    for (const Int128 y : {b.min, b.max}) {
      const std::optional<Int128> corner = Checked(operation, x, y);
      if (!corner) return std::nullopt;
      bounds = {std::min(bounds.min, *corner), std::max(bounds.max, *corner)};
    }
  }
  return bounds;
}

Vector IntegerConstant(Int128 value, size_t rows) {
  return Vector::Constant(Value::Integer(value), Representation::kInteger, rows);
}

/// Like ToWidth, but a constant stays one.
Vector AtWidth(const Vector& values, Physical width) {
  if (values.physical() == width) return values;
  return values.is_constant() ? values.Slice(0, 1).ToWidth(width).Repeat(0, values.size())
                              : values.ToWidth(width);
}

/// The slow path: `compute` at width T, on the rows where neither operand is NULL.
template <class T, class Compute>
Vector RowByRow(const Vector& a, const Vector& b, Compute compute) {
  const Vector left = a.ToWidth(kPhysicalOf<T>);
  const Vector right = b.ToWidth(kPhysicalOf<T>);
  Mask valid = ValidMask(a);
  ClearNulls(valid, b);
  Buffer<T> results(a.size());
  for (size_t row = 0; row < results.size(); ++row) {
    results[row] = valid[row] != 0 ? compute(left.data<T>()[row], right.data<T>()[row]) : 0;
  }
  Vector vector = Vector::Integers(std::move(results));
  vector = vector.ToWidth(NarrowestFor(vector.bounds()));
  return a.may_have_nulls() || b.may_have_nulls() ? std::move(vector).WithValidity(std::move(valid)) : vector;
}

/// Takes the result's width from the operands' bounds, and checks for overflow only where they allow one.
Vector Combine(Operation operation, const Vector& a, const Vector& b) {
  const auto needs_128_bits = [](const std::optional<Bounds>& bounds) {
    return !bounds || NarrowestFor(*bounds) == Physical::kInt128;
  };
  std::optional<Bounds> bounds = ResultBounds(operation, a.bounds(), b.bounds());
  if (needs_128_bits(bounds)) {
    bounds =
        ResultBounds(operation, Vector(a).WithTightBounds().bounds(), Vector(b).WithTightBounds().bounds());
  }
  if (needs_128_bits(bounds)) {
    return RowByRow<Int128>(a, b, [operation](Int128 x, Int128 y) {
      const std::optional<Int128> result = Checked(operation, x, y);
      if (!result) ThrowOverflow();
      return *result;
    });
  }
  // Operands wider than the result are cut short, which wrapping arithmetic undoes.
  const auto compute = [&]<class T>() {
    Buffer<T> results(a.size());
    kernels::Compute(operation, AtWidth(a, kPhysicalOf<T>), AtWidth(b, kPhysicalOf<T>), results.data());
    return Vector::Integers(std::move(results), *bounds);
  };
  Vector result = NarrowestFor(*bounds) == Physical::kInt64 ? compute.operator()<int64_t>()
                                                            : compute.operator()<int32_t>();
  return a.may_have_nulls() && !a.is_constant() ? std::move(result).WithValidityOf(a) : result;
}

Vector ScaleUp(const Vector& values, int digits) {
  if (digits == 0) return values;
  const size_t rows = values.is_constant() ? 1 : values.size();
  const Vector scaled =
      Combine(Operation::kMultiply, values.Slice(0, rows), IntegerConstant(PowerOfTen(digits), rows));
  return values.is_constant() ? scaled.Repeat(0, values.size()) : scaled;
}

Int128 Magnitude(const Vector& values) { return std::max(values.bounds().max, -values.bounds().min); }

Int128 MultiplyDivideOrThrow(Int128 a, Int128 b, Int128 divisor) {
  if (divisor == 0) ThrowDivisionByZero();
  const std::optional<Int128> result = MultiplyDivide(a, b, divisor);
  if (!result) ThrowOverflow();
  return *result;
}

/// a * 10^digits / b, rounded.
Vector Quotient(const Vector& a, int digits, const Vector& b) {
  if (digits > kMaxPrecision) return Quotient(ScaleUp(a, digits - kMaxPrecision), kMaxPrecision, b);
  const Int128 factor = PowerOfTen(digits);
  if (Magnitude(a) < INT64_MAX / factor && Magnitude(b) < INT64_MAX) {
    return RowByRow<int64_t>(a, b, [factor = static_cast<int64_t>(factor)](int64_t x, int64_t y) {
      if (y == 0) ThrowDivisionByZero();
      return DivideRounding(x * factor, y);
    });
  }
  return RowByRow<Int128>(a, b, [factor](Int128 x, Int128 y) { return MultiplyDivideOrThrow(x, factor, y); });
}

Vector ToScale(const Vector& values, int from, int to) {
  if (to >= from) return ScaleUp(values, to - from);
  return Quotient(values, 0, IntegerConstant(PowerOfTen(from - to), values.size()));
}

template <class Compute>
Vector CombineDoubles(const Vector& a, const Vector& b, Compute compute) {
  const Vector left = a.Flatten();
  const Vector right = b.Flatten();
  Buffer<double> results(a.size());
  std::transform(left.data<double>(), left.data<double>() + a.size(), right.data<double>(), results.data(),
                 compute);
  return Vector::Doubles(std::move(results));
}

void CheckDoubleDivisors(const Vector& dividends, const Vector& divisors) {
  for (size_t row = 0; row < divisors.size(); ++row) {
    if (divisors.DoubleAt(row) == 0 && !divisors.IsNull(row) && !dividends.IsNull(row)) ThrowDivisionByZero();
  }
}

/// One batch of a call's arguments, and the types around them.
struct Operands {
  const Vector& a;
  const Vector& b;
  int a_scale;
  int b_scale;
  const Type& result;

  bool are_doubles() const { return result.id == TypeId::kFloat; }
  int result_scale() const { return result.id == TypeId::kNumber ? result.scale : 0; }
};

Vector AddOrSubtract(Operation operation, const Operands& in) {
  const int scale = std::max(in.a_scale, in.b_scale);
  const Vector result =
      Combine(operation, ScaleUp(in.a, scale - in.a_scale), ScaleUp(in.b, scale - in.b_scale));
  return ToScale(result, scale, in.result_scale());
}

Vector RunAdd(const Operands& in) {
  return in.are_doubles() ? CombineDoubles(in.a, in.b, std::plus()) : AddOrSubtract(Operation::kAdd, in);
}

Vector RunSubtract(const Operands& in) {
  return in.are_doubles() ? CombineDoubles(in.a, in.b, std::minus())
                          : AddOrSubtract(Operation::kSubtract, in);
}

Vector RunMultiply(const Operands& in) {
  if (in.are_doubles()) return CombineDoubles(in.a, in.b, std::multiplies());
  const int excess = in.a_scale + in.b_scale - in.result_scale();
  if (excess <= 0) return ScaleUp(Combine(Operation::kMultiply, in.a, in.b), -excess);
  return RowByRow<Int128>(
      in.a, in.b, [excess](Int128 x, Int128 y) { return MultiplyDivideOrThrow(x, y, PowerOfTen(excess)); });
}

Vector RunDivide(const Operands& in) {
  if (in.are_doubles()) {
    CheckDoubleDivisors(in.a, in.b);
    return CombineDoubles(in.a, in.b, std::divides());
  }
  const int digits = in.result_scale() - in.a_scale + in.b_scale;
  return digits >= 0 ? Quotient(in.a, digits, in.b) : Quotient(in.a, 0, ScaleUp(in.b, -digits));
}

/// (a * 10^a_digits) % (b * 10^b_digits), where either product may pass 38 digits. One of the two counts is
/// 0.
Int128 WideRemainder(Int128 a, int a_digits, Int128 b, int b_digits) {
  if (b == 0) ThrowDivisionByZero();
  const std::optional<Int128> divisor = Checked(Operation::kMultiply, b < 0 ? -b : b, PowerOfTen(b_digits));
  if (!divisor) return a;
  auto rest = static_cast<UInt128>((a < 0 ? -a : a) % *divisor);
  for (; a_digits > 0; --a_digits) {  // Times ten, in steps that fit in 128 bits.
    const UInt128 twice = 2 * rest % *divisor;
    rest = ((2 * (2 * twice % *divisor)) + twice) % *divisor;
  }
  return a < 0 ? -static_cast<Int128>(rest) : static_cast<Int128>(rest);
}

Vector RunRemainder(const Operands& in) {
  if (in.are_doubles()) {
    CheckDoubleDivisors(in.a, in.b);
    return CombineDoubles(in.a, in.b, [](double x, double y) { return std::fmod(x, y); });
  }
  const int scale = std::max(in.a_scale, in.b_scale);
  const int a_digits = scale - in.a_scale;
  const int b_digits = scale - in.b_scale;
  const auto narrow = [](int64_t x, int64_t y) {
    if (y == 0) ThrowDivisionByZero();
    return x % y;
  };
  const auto wide = [&](Int128 x, Int128 y) { return WideRemainder(x, a_digits, y, b_digits); };
  const bool is_narrow = Magnitude(in.a) < INT64_MAX / PowerOfTen(a_digits) &&
                         Magnitude(in.b) < INT64_MAX / PowerOfTen(b_digits);
  return ToScale(is_narrow ? RowByRow<int64_t>(ScaleUp(in.a, a_digits), ScaleUp(in.b, b_digits), narrow)
                           : RowByRow<Int128>(in.a, in.b, wide),
                 scale, in.result_scale());
}

Vector RunNegate(const Operands& in) {
  if (in.are_doubles()) return CombineDoubles(in.a, in.a, [](double x, double) { return -x; });
  return Combine(Operation::kMultiply, in.a, IntegerConstant(-1, in.a.size()));
}

Vector RunRescale(const Operands& in) {
  Vector result = ToScale(in.a, in.a_scale, in.result.scale);
  const Int128 limit = PowerOfTen(in.result.precision);
  if (Magnitude(result) < limit) return result;
  for (size_t row = 0; row < result.size(); ++row) {
    if (in.a.IsNull(row) || (result.IntegerAt(row) < limit && result.IntegerAt(row) > -limit)) continue;
    throw Error(errors::kNumberRange,
                fmt::format("Number out of representable range: type {}, value {}", in.result.ToString(),
                            FormatValue(in.a.ValueAt(row), Type::Number(kMaxPrecision, in.a_scale))));
  }
  return result;
}

class ArithmeticKernel final : public Kernel {
 public:
  using Body = Vector (*)(const Operands&);

  ArithmeticKernel(Body body, const Expr& call)
      : body_(body),
        a_scale_(ScaleOf(*call.args.front())),
        b_scale_(ScaleOf(*call.args.back())),
        type_(call.type) {}

  Vector Run(std::span<const Vector> args, size_t) override {
    return body_({args.front(), args.back(), a_scale_, b_scale_, type_});
  }

 private:
  static int ScaleOf(const Expr& arg) { return arg.type.id == TypeId::kNumber ? arg.type.scale : 0; }

  Body body_;
  int a_scale_;
  int b_scale_;
  Type type_;
};

template <ArithmeticKernel::Body kBody>
ScalarFunction Define(const char* name, bool can_fail, bool is_monotonic = false) {
  return {.name = name,
          .make_kernel = [](const Expr& call, const Settings&) -> std::unique_ptr<Kernel> {
            return std::make_unique<ArithmeticKernel>(kBody, call);
          },
          .input = KernelInput::kValuesAndNulls,
          .can_fail = can_fail,
          .is_monotonic = is_monotonic};
}

}  // namespace

const ScalarFunction& Add() {
  static const ScalarFunction function = Define<RunAdd>("+", /*can_fail=*/false, /*is_monotonic=*/true);
  return function;
}

const ScalarFunction& Subtract() {
  static const ScalarFunction function = Define<RunSubtract>("-", /*can_fail=*/false, /*is_monotonic=*/true);
  return function;
}

const ScalarFunction& Multiply() {
  static const ScalarFunction function = Define<RunMultiply>("*", /*can_fail=*/false);
  return function;
}

const ScalarFunction& Divide() {
  static const ScalarFunction function = Define<RunDivide>("/", /*can_fail=*/true);
  return function;
}

const ScalarFunction& Mean() {
  static const ScalarFunction function = Define<RunDivide>("mean", /*can_fail=*/false);
  return function;
}

const ScalarFunction& Remainder() {
  static const ScalarFunction function = Define<RunRemainder>("%", /*can_fail=*/true);
  return function;
}

const ScalarFunction& Negate() {
  static const ScalarFunction function = Define<RunNegate>("negate", /*can_fail=*/false);
  return function;
}

const ScalarFunction& Rescale() {
  static const ScalarFunction function =
      Define<RunRescale>("rescale", /*can_fail=*/true, /*is_monotonic=*/true);
  return function;
}

const ScalarFunction& Widen() {
  static const ScalarFunction function =
      Define<RunRescale>("widen", /*can_fail=*/false, /*is_monotonic=*/true);
  return function;
}

}  // namespace firn::arithmetic
