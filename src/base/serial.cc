#include "base/serial.h"

#include <cstring>

#include "base/error_codes.h"

namespace firn {
namespace {

using RecordLength = uint32_t;

[[noreturn]] void ThrowDamaged() {
  throw Error(errors::kCorrupt, "An encoded record is cut short or damaged.");
}

}  // namespace

// Zigzag varints, so that an integer member can change width without changing its bytes.
void Writer::WriteInteger(Int128 value) {
  UInt128 bits = (static_cast<UInt128>(value) << 1) ^ static_cast<UInt128>(value >> 127);
  for (; bits >= 0x80; bits >>= 7) bytes_.push_back(static_cast<char>(bits | 0x80));
  bytes_.push_back(static_cast<char>(bits));
}

void Writer::WriteString(std::string_view text) {
  WriteInteger(text.size());
  bytes_.append(text);
}

size_t Writer::BeginRecord() {
  bytes_.append(sizeof(RecordLength), '\0');
  return bytes_.size();
}

void Writer::EndRecord(size_t start) {
  FIRN_CHECK(bytes_.size() - start <= UINT32_MAX);
  const auto length = static_cast<RecordLength>(bytes_.size() - start);
  std::memcpy(&bytes_[start - sizeof length], &length, sizeof length);
}

Int128 Reader::ReadInteger() {
  UInt128 bits = 0;
  for (int shift = 0; shift < 128; shift += 7) {
    const auto byte = static_cast<uint8_t>(ReadBytes(1)[0]);
    bits |= static_cast<UInt128>(byte & 0x7F) << shift;
    if (byte < 0x80) return static_cast<Int128>((bits >> 1) ^ -(bits & 1));
  }
  ThrowDamaged();
}

size_t Reader::ReadCount() {
  const Int128 count = ReadInteger();
  if (count < 0 || count > static_cast<Int128>(rest_.size())) ThrowDamaged();
  return static_cast<size_t>(count);
}

std::string_view Reader::ReadBytes(size_t count) {
  if (count > rest_.size()) ThrowDamaged();
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

std::string_view Reader::ReadRecord() {
  RecordLength length = 0;
  std::memcpy(&length, ReadBytes(sizeof length).data(), sizeof length);
  return ReadBytes(length);
}

}  // namespace firn
