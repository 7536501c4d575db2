#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Characters in UTF-8. Unless said otherwise, text must be valid.
namespace firn {

/// Takes any bytes.
bool IsAscii(std::string_view bytes);
/// Takes any bytes. Refuses overlong forms, surrogates and what lies past U+10FFFF.
bool IsValidUtf8(std::string_view bytes);
/// Takes any bytes, and puts U+FFFD in place of each one that is not part of a valid character.
std::string RepairUtf8(std::string_view bytes);

size_t CountCharacters(std::string_view text);
/// Where the character with this index, from 0, starts; the size of `text` if it has no more than that.
size_t CharacterOffset(std::string_view text, size_t index);

constexpr bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }
/// The bytes of the character that starts with `lead`.
constexpr size_t CharacterBytes(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  if (byte < 0xE0) return byte < 0xC0 ? 1 : 2;
  return byte < 0xF0 ? 3 : 4;
}

/// The character at `offset`, which it moves past it.
char32_t NextCharacter(std::string_view text, size_t& offset);
constexpr bool IsCodePoint(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }
/// Requires: IsCodePoint(code).
void AppendCharacter(char32_t code, std::string& out);

}  // namespace firn
