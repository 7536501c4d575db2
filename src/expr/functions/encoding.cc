// Hexadecimal and base64.

#include <fmt/format.h>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "data/binary_encoding.h"
#include "data/utf8.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"

namespace firn {
namespace {

std::string_view CheckedAlphabet(std::string_view alphabet) {
  constexpr std::string_view kUsual = "+/=";
  bool is_valid = alphabet.size() <= kUsual.size();
  const std::string symbols = is_valid ? std::string(alphabet).append(kUsual.substr(alphabet.size())) : "";
  for (const char c : symbols) {
    is_valid =
        is_valid && c > ' ' && c <= '~' && !IsLetter(c) && !IsDigit(c) && symbols.find(c) == symbols.rfind(c);
  }
  if (!is_valid) throw Error(errors::kInvalidArgument, fmt::format("Invalid base64 alphabet '{}'", alphabet));
  return alphabet;
}

void Base64Encode(Octets bytes, int64_t line_length, std::string_view alphabet, std::string& out) {
  if (line_length < 0)
    throw Error(errors::kInvalidArgument, "The line length for base64 must not be negative");
  EncodeBase64(bytes, out, CheckedAlphabet(alphabet));
  if (line_length == 0 || std::ssize(out) <= line_length) return;
  const std::string unbroken = std::exchange(out, {});
  for (size_t at = 0; at < unbroken.size(); at += line_length)
    out.append(at == 0 ? "" : "\n").append(unbroken, at, line_length);
}

template <bool kTry, bool kToText>
bool Outcome(bool decoded, std::string_view encoding, std::string_view text, std::string_view bytes) {
  if (decoded && (!kToText || IsValidUtf8(bytes))) return true;
  if (kTry) return false;
  throw Error(
      errors::kBadBinary,
      decoded ? fmt::format("Invalid UTF8 detected while decoding '{}'", text)
              : fmt::format("The following string is not a legal {}-encoded value: '{}'", encoding, text));
}

template <bool kTry, bool kToText>
void AddDecoders(FunctionRegistry& registry) {
  const auto name = [](std::string_view encoding) {
    return fmt::format("{}{}_DECODE_{}", kTry ? "TRY_" : "", encoding, kToText ? "STRING" : "BINARY");
  };
  const auto hex = [](std::string_view text, std::string& out) {
    const bool decoded = DecodeHex(text, out);
    return Outcome<kTry, kToText>(decoded, "hex", text, out);
  };
  const auto base64 = [](std::string_view text, std::string_view alphabet, std::string& out) {
    const bool decoded = DecodeBase64(text, out, CheckedAlphabet(alphabet));
    return Outcome<kTry, kToText>(decoded, "base64", text, out);
  };
  const Type type = kToText ? Type::Text() : Type::Binary();
  registry.AddLambda(name("HEX"), kTry ? Behavior::kTotal : Behavior::kFallible, hex).Returns(type);
  registry.AddLambda(name("BASE64"), Behavior::kFallible, base64).Defaults({Value::String("")}).Returns(type);
}

void HexEncode(Octets bytes, int64_t upper_case, std::string& out) { EncodeHex(bytes, out, upper_case != 0); }

}  // namespace

void AddEncoding(FunctionRegistry& registry) {
  registry.AddScalar<HexEncode>("HEX_ENCODE", Behavior::kTotal).Defaults({Value::Integer(1)});
  registry.AddScalar<Base64Encode>("BASE64_ENCODE", Behavior::kFallible)
      .Defaults({Value::Integer(0), Value::String("")});
  AddDecoders<false, true>(registry);
  AddDecoders<false, false>(registry);
  AddDecoders<true, true>(registry);
  AddDecoders<true, false>(registry);
}

}  // namespace firn
