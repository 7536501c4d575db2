// Integers as 128 bits in two's complement.

#include "base/error_codes.h"
#include "data/int_math.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"

namespace firn {
namespace {

constexpr int kBits = 128;

Int128 Checked(Int128 bits) {
  if (bits < -kMaxUnscaled || bits > kMaxUnscaled) {
    throw Error(errors::kNumberRange, "Number out of representable range: the result has over 38 digits");
  }
  return bits;
}

int BitPosition(int64_t position) {
  if (position < 0 || position >= kBits)
    throw Error(errors::kInvalidArgument, "A bit position must be from 0 to 127");
  return static_cast<int>(position);
}

}  // namespace

void AddBitwise(FunctionRegistry& registry) {
  using enum Behavior;
  registry.AddLambda("BITAND BIT_AND", kTotal, [](Int128 a, Int128 b) { return Checked(a & b); });
  registry.AddLambda("BITOR BIT_OR", kTotal, [](Int128 a, Int128 b) { return Checked(a | b); });
  registry.AddLambda("BITXOR BIT_XOR", kTotal, [](Int128 a, Int128 b) { return Checked(a ^ b); });
  registry.AddLambda("BITNOT BIT_NOT", kTotal, [](Int128 a) { return Checked(~a); });
  registry.AddLambda("BITSHIFTLEFT BIT_SHIFTLEFT", kFallible,
                     [](Int128 a, int64_t n) { return Checked(a << BitPosition(n)); });
  registry.AddLambda("BITSHIFTRIGHT BIT_SHIFTRIGHT", kFallible,
                     [](Int128 a, int64_t n) { return a >> BitPosition(n); });
  registry.AddLambda("GETBIT", kFallible,
                     [](Int128 a, int64_t n) { return static_cast<int32_t>((a >> BitPosition(n)) & 1); });
}

}  // namespace firn
