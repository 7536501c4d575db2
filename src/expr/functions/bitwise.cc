// Integers as 128 bits in two's complement, and BINARY as a string of bits.

#include <algorithm>
#include <functional>

#include "base/ascii.h"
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

/// `side` says where the shorter value gets its zeros.
template <class Operation>
void CombineBytes(Binary a, Binary b, std::string_view side, std::string& out) {
  const bool pads_left = EqualsIgnoringCase(side, "LEFT");
  if (!pads_left && !EqualsIgnoringCase(side, "RIGHT") && (!side.empty() || a.size() != b.size()))
    throw Error(errors::kInvalidArgument,
                "Binary values of different lengths need the padding 'LEFT' or 'RIGHT'");
  if (a.size() < b.size()) std::swap(a, b);
  out = b;
  out.insert(pads_left ? 0 : out.size(), a.size() - b.size(), '\0');
  std::ranges::transform(a, out, out.begin(), Operation());
}

void InvertBytes(Binary bytes, std::string& out) {
  for (const char byte : bytes) out += static_cast<char>(~byte);
}

/// Keeps the length: bits that leave are lost.
template <bool kLeft>
void ShiftBytes(Binary bytes, int64_t count, std::string& out) {
  if (count < 0) throw Error(errors::kInvalidArgument, "A shift must not be negative");
  const auto at = [&](int64_t i) {
    return i >= 0 && i < std::ssize(bytes) ? static_cast<uint8_t>(bytes[i]) : 0;
  };
  for (int64_t i = 0; i < std::ssize(bytes); ++i) {
    const int64_t first = kLeft ? i + (count / 8) : i - (count / 8) - 1;
    out += static_cast<char>(((at(first) << 8) | at(first + 1)) >> (kLeft ? 8 - (count % 8) : count % 8));
  }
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
  const auto add_binary = [&]<class Operation>(std::string_view names, Operation /*operation*/) {
    registry.AddScalar<CombineBytes<Operation>>(names, kFallible)
        .Defaults({Value::String("")})
        .Returns(Type::Binary());
  };
  add_binary("BITAND BIT_AND", std::bit_and<char>());
  add_binary("BITOR BIT_OR", std::bit_or<char>());
  add_binary("BITXOR BIT_XOR", std::bit_xor<char>());
  registry.AddScalar<InvertBytes>("BITNOT BIT_NOT", kTotal).KeepsType();
  registry.AddScalar<ShiftBytes<true>>("BITSHIFTLEFT BIT_SHIFTLEFT", kFallible).KeepsType();
  registry.AddScalar<ShiftBytes<false>>("BITSHIFTRIGHT BIT_SHIFTRIGHT", kFallible).KeepsType();
  registry.AddLambda("GETBIT", kFallible,
                     [](Int128 a, int64_t n) { return static_cast<int32_t>((a >> BitPosition(n)) & 1); });
}

}  // namespace firn
