#include "data/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace firn {
namespace {

constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;

uint64_t WordAt(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

size_t AsciiPrefix(std::string_view bytes) {
  size_t at = 0;
  while (at + 8 <= bytes.size() && (WordAt(bytes.data() + at) & kHighBits) == 0) at += 8;
  while (at < bytes.size() && (bytes[at] & 0x80) == 0) ++at;
  return at;
}

size_t ValidPrefix(std::string_view bytes) {
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0;;) {
    at += AsciiPrefix(bytes.substr(at));
    if (at == bytes.size()) return at;
    const size_t length = CharacterBytes(bytes[at]);
    if (length == 1 || static_cast<uint8_t>(bytes[at]) > 0xF4 || at + length > bytes.size()) return at;
    for (size_t i = 1; i < length; ++i) {
      if (!IsContinuationByte(bytes[at + i])) return at;
    }
    size_t next = at;
    const char32_t code = NextCharacter(bytes, next);
    if (code < kSmallest[length] || !IsCodePoint(code)) return at;
    at = next;
  }
}

}  // namespace

bool IsAscii(std::string_view bytes) {
  uint64_t seen = 0;
  if (bytes.size() < 8) {
    for (const unsigned char byte : bytes) seen |= byte;
  } else {
    for (size_t at = 0; at + 8 < bytes.size(); at += 8) seen |= WordAt(bytes.data() + at);
    seen |= WordAt(bytes.data() + bytes.size() - 8);
  }
  return (seen & kHighBits) == 0;
}

bool IsValidUtf8(std::string_view bytes) { return IsAscii(bytes) || ValidPrefix(bytes) == bytes.size(); }

std::string RepairUtf8(std::string_view bytes) {
  std::string text;
  for (;;) {
    const size_t valid = ValidPrefix(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    AppendCharacter(0xFFFD, text);
    bytes.remove_prefix(valid + 1);
  }
}

size_t CountCharacters(std::string_view text) {
  return IsAscii(text) ? text.size() : text.size() - std::ranges::count_if(text, IsContinuationByte);
}

size_t CharacterOffset(std::string_view text, size_t index) {
  if (index >= text.size()) return text.size();
  if (IsAscii(text.substr(0, index))) return index;
  size_t at = 0;
  for (; index > 0 && at < text.size(); --index) at += CharacterBytes(text[at]);
  return std::min(at, text.size());
}

char32_t NextCharacter(std::string_view text, size_t& offset) {
  const size_t length = CharacterBytes(text[offset]);
  char32_t code = static_cast<uint8_t>(text[offset++]);
  if (length > 1) code &= 0x7FU >> length;
  for (size_t i = 1; i < length; ++i) code = (code << 6) | (text[offset++] & 0x3F);
  return code;
}

void AppendCharacter(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out += static_cast<char>((0xFF80U >> following) | (code >> (6 * following)));
  while (following-- > 0) out += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
}

}  // namespace firn
