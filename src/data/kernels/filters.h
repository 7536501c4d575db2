#pragma once

#include <cstddef>
#include <cstdint>

#include "data/vector.h"

/// SIMD loops that test and select rows, chosen for the processor at run time. A mask has a byte for each
/// row, 1 or 0. They read and write up to kBufferPadding bytes past the last element.
namespace firn::kernels {

/// Clears `mask` where `values` lies outside [low, high].
/// Requires: `values` is flat and up to 64 bits wide, and low <= high fit that width.
void KeepInRange(const Vector& values, int64_t low, int64_t high, uint8_t* mask);

/// Write `a == b` and `a < b`. Require: both flat, of one width up to 64 bits.
void TestEqual(const Vector& a, const Vector& b, uint8_t* mask);
void TestLess(const Vector& a, const Vector& b, uint8_t* mask);

void AndMasks(uint8_t* mask, const uint8_t* other, size_t rows);
size_t CountMask(const uint8_t* mask, size_t rows);

/// Writes the rows where `mask` is set, and returns how many.
size_t MaskToSelection(const uint8_t* mask, size_t rows, uint32_t* selection);

/// Copies the elements, of 1, 2, 4 or 8 bytes, where `mask` is set.
void Compress(const void* values, size_t element_bytes, const uint8_t* mask, size_t rows, void* out);

/// Writes the rows whose bit, numbered `value - first`, is below `bit_count` and set in `bitmap`, and returns
/// how many. Requires: bit `bit_count` exists and is clear.
size_t SelectInBitmap(const int32_t* values, size_t rows, int32_t first, uint32_t bit_count,
                      const uint64_t* bitmap, uint32_t* selection);

/// Writes, for each of `words` words of `bitmap` and for its end, how many bits are set before it.
void CountBitsBefore(const uint64_t* bitmap, size_t words, uint32_t* counts);
/// Writes, for each of `rows`, how many bits are set before its own, given the result of CountBitsBefore.
void RankInBitmap(const int32_t* values, Selection rows, int32_t first, const uint64_t* bitmap,
                  const uint32_t* counts, uint32_t* ranks);

}  // namespace firn::kernels
