#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// BINARY values as text. All of these append to `out`; the decoders return false on bad text.
namespace firn {

enum class BinaryFormat : uint8_t { kHex, kBase64, kUtf8 };

/// HEX, BASE64, UTF-8 or UTF8, in any case.
std::optional<BinaryFormat> FindBinaryFormat(std::string_view name);

void EncodeHex(std::string_view bytes, std::string& out, bool upper_case = true);
bool DecodeHex(std::string_view text, std::string& out);

/// `alphabet` replaces up to the first three of `+`, `/` and `=`.
void EncodeBase64(std::string_view bytes, std::string& out, std::string_view alphabet = {});
/// Skips white space.
bool DecodeBase64(std::string_view text, std::string& out, std::string_view alphabet = {});

/// False if the format is UTF-8 and the bytes are not.
bool EncodeBinary(std::string_view bytes, BinaryFormat format, std::string& out);
bool DecodeBinary(std::string_view text, BinaryFormat format, std::string& out);

}  // namespace firn
