#pragma once

#include "expr/scalar_function.h"

/// The implementations behind + - * / % and unary minus, named "+", "-", "*", "/", "%" and "negate".
///
/// Either all arguments and the result are FLOAT, or all are held as integers. Integers may have any scales
/// (only NUMBER has one here, so DATE + NUMBER(n,0) works too): the kernel rescales to the call's type,
/// rounding half away from zero. They fail on a zero divisor, and on a result of more than 38 digits.
namespace firn::arithmetic {

const ScalarFunction& Add();
const ScalarFunction& Subtract();
const ScalarFunction& Multiply();
const ScalarFunction& Divide();
const ScalarFunction& Remainder();
const ScalarFunction& Negate();
/// "mean": a division whose dividend is NULL wherever its divisor is zero, so it cannot fail.
const ScalarFunction& Mean();

/// "rescale": the cast from NUMBER to NUMBER. Rounds half away from zero, and fails with
/// errors::kNumberRange on a value too wide for the call's type.
const ScalarFunction& Rescale();
/// "widen": the same where no value can be too wide and no digit is lost, so it cannot fail.
const ScalarFunction& Widen();

}  // namespace firn::arithmetic
