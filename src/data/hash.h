#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/vector.h"

namespace firn {

/// All 64 bits are well mixed. Stored distinct sketches depend on these functions' exact values.
constexpr uint64_t HashWord(uint64_t word) {
  word = (word ^ (word >> 32)) * 0xD6E8'FEB8'6659'FD93;
  word = (word ^ (word >> 32)) * 0xD6E8'FEB8'6659'FD93;
  return word ^ (word >> 32);
}
constexpr uint64_t CombineHashes(uint64_t first, uint64_t next) {
  return (first * 0x9E37'79B9'7F4A'7C15) + next;
}
uint64_t HashBytes(std::string_view bytes);

/// Writes a hash for each row. Equal values hash equally at any width and in any encoding, as do all NULLs,
/// all NaNs and both zeros. `hashes` must be padded like a Buffer.
void HashVector(const Vector& values, uint64_t* hashes);
/// One hash for each row of `columns`, which may be none.
Buffer<uint64_t> HashRows(std::span<const Vector> columns, size_t rows);

}  // namespace firn
