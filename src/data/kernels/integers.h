#pragma once

#include <cstddef>
#include <cstdint>

#include "data/vector.h"

/// SIMD loops over integers, chosen for the processor at run time. They read and write up to kBufferPadding
/// bytes past the last element.
namespace firn::kernels {

/// Requires: the values fit `to`.
void ConvertWidth(const void* values, Physical from, size_t rows, void* out, Physical to);

/// Requires: at least one row.
Bounds FindBounds(const void* values, Physical width, size_t rows);

enum class Operation : uint8_t { kAdd, kSubtract, kMultiply };

/// Wrapping arithmetic at 32 or 64 bits. Requires: `a` and `b` are flat or constant, of one such width.
void Compute(Operation operation, const Vector& a, const Vector& b, void* out);

/// The wrapping sum of flat integers up to 64 bits wide.
int64_t Sum(const Vector& values);

/// Up to this many groups, a masked pass for each beats scattering.
inline constexpr size_t kFewGroups = 8;
/// Adds each row of `values` (flat, 32 or 64 bits) to `sums[groups[row]]`.
void SumFewGroups(const Vector& values, const uint32_t* groups, size_t group_count, int64_t* sums);
void CountFewGroups(Selection groups, size_t group_count, int64_t* counts);

/// Shifts each of `codes` up by one digit of base `radix`: `value - first`, or the highest where `valid`,
/// if given, is clear.
void AppendDigits(const uint32_t* values, const uint8_t* valid, size_t rows, uint32_t first, uint32_t radix,
                  uint32_t* codes);
/// Writes `table[index]` for each of `indexes`, and returns the greatest.
uint32_t LookUp(const uint32_t* table, Selection indexes, uint32_t* out);

/// HashWord and CombineHashes of data/hash.h, for many.
void HashWords(const uint64_t* words, size_t rows, uint64_t* hashes);
void CombineHashes(uint64_t* hashes, const uint64_t* next, size_t rows);

}  // namespace firn::kernels
