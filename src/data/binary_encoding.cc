#include "data/binary_encoding.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "data/utf8.h"

namespace firn {
namespace {

constexpr std::string_view kBase64Symbols =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
constexpr size_t kPlus = 62;
constexpr size_t kPad = 64;

std::array<char, kBase64Symbols.size()> Base64Symbols(std::string_view alphabet) {
  std::array<char, kBase64Symbols.size()> symbols{};
  kBase64Symbols.copy(symbols.data(), symbols.size());
  alphabet.copy(symbols.data() + kPlus, symbols.size() - kPlus);
  return symbols;
}

int HexValue(char c) {
  if (IsDigit(c)) return c - '0';
  c = AsciiLower(c);
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

}  // namespace

std::optional<BinaryFormat> FindBinaryFormat(std::string_view name) {
  if (EqualsIgnoringCase(name, "HEX")) return BinaryFormat::kHex;
  if (EqualsIgnoringCase(name, "BASE64")) return BinaryFormat::kBase64;
  if (EqualsIgnoringCase(name, "UTF-8") || EqualsIgnoringCase(name, "UTF8")) return BinaryFormat::kUtf8;
  return std::nullopt;
}

void EncodeHex(std::string_view bytes, std::string& out, bool upper_case) {
  const char* digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
  size_t at = out.size();
  out.resize(at + (2 * bytes.size()));
  for (const unsigned char byte : bytes) {
    out[at++] = digits[byte >> 4];
    out[at++] = digits[byte & 15];
  }
}

bool DecodeHex(std::string_view text, std::string& out) {
  if (text.size() % 2 != 0) return false;
  for (size_t i = 0; i < text.size(); i += 2) {
    const int high = HexValue(text[i]);
    const int low = HexValue(text[i + 1]);
    if (high < 0 || low < 0) return false;
    out += static_cast<char>((high << 4) | low);
  }
  return true;
}

void EncodeBase64(std::string_view bytes, std::string& out, std::string_view alphabet) {
  const auto symbols = Base64Symbols(alphabet);
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - i);
    uint32_t group = 0;
    for (size_t j = 0; j < count; ++j)
      group |= uint32_t{static_cast<uint8_t>(bytes[i + j])} << (16 - (8 * j));
    for (size_t j = 0; j < 4; ++j) out += symbols[j <= count ? (group >> (18 - (6 * j))) & 63 : kPad];
  }
}

bool DecodeBase64(std::string_view text, std::string& out, std::string_view alphabet) {
  const auto symbols = Base64Symbols(alphabet);
  uint32_t group = 0;
  int bits = 0;
  int padding = 0;
  for (const char c : text) {
    if (IsSpace(c)) continue;
    const auto value = static_cast<size_t>(std::ranges::find(symbols, c) - symbols.begin());
    if (value == kPad) {
      ++padding;
      continue;
    }
    if (value > kPad || padding > 0) return false;
    group = (group << 6) | static_cast<uint32_t>(value);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      out += static_cast<char>(group >> bits);
    }
  }
  return bits != 6 && (padding == 0 || padding == bits / 2);
}

bool EncodeBinary(std::string_view bytes, BinaryFormat format, std::string& out) {
  if (format == BinaryFormat::kHex) {
    EncodeHex(bytes, out);
  } else if (format == BinaryFormat::kBase64) {
    EncodeBase64(bytes, out);
  } else {
    if (!IsValidUtf8(bytes)) return false;
    out += bytes;
  }
  return true;
}

bool DecodeBinary(std::string_view text, BinaryFormat format, std::string& out) {
  if (format == BinaryFormat::kHex) return DecodeHex(text, out);
  if (format == BinaryFormat::kBase64) return DecodeBase64(text, out);
  out += text;
  return true;
}

}  // namespace firn
