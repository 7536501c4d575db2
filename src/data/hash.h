#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/vector.h"

namespace firn {

inline constexpr uint64_t kHashMultiplier = 0xD6E8'FEB8'6659'FD93;

/// All 64 bits are well mixed. Stored distinct sketches depend on these functions' exact values.
constexpr uint64_t HashWord(uint64_t word) {
  word = (word ^ (word >> 32)) * kHashMultiplier;
  word = (word ^ (word >> 32)) * kHashMultiplier;
  return word ^ (word >> 32);
}
constexpr uint64_t CombineHashes(uint64_t first, uint64_t next) {
  return (first * 0x9E37'79B9'7F4A'7C15) + next;
}
constexpr uint64_t HashInteger(Int128 value) {
  const auto low = static_cast<int64_t>(value);
  const auto high = static_cast<uint64_t>(value >> 64);
  return HashWord(value == low ? static_cast<uint64_t>(low) : CombineHashes(HashWord(high), low));
}
inline constexpr uint64_t kNullHash = 0xA076'1D64'78BD'642F;
/// The same bits for all doubles that SQL holds equal.
inline uint64_t CanonicalBits(double value) {
  return __builtin_bit_cast(uint64_t, __builtin_isnan(value) ? __builtin_nan("") : value + 0.0);
}
uint64_t HashBytes(std::string_view bytes);
inline uint64_t HashString(const StringRef& text) {
  if (text.is_inline()) return HashWord(CombineHashes(HashWord(text.head()), text.tail()));
  return HashBytes(text.view());
}

/// Writes a hash for each row. Equal values hash equally at any width and in any encoding, as do all NULLs,
/// all NaNs and both zeros. `hashes` must be padded like a Buffer.
void HashVector(const Vector& values, uint64_t* hashes);
/// One hash for each row of `columns`, which may be none.
Buffer<uint64_t> HashRows(std::span<const Vector> columns, size_t rows);

}  // namespace firn
