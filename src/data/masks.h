#pragma once

#include <span>

#include "data/vector.h"

/// Moves between masks (a byte for each row, 1 or 0), selections and vectors.
namespace firn {

using Mask = Buffer<uint8_t>;
using SelectionBuffer = Buffer<uint32_t>;

inline Selection View(const SelectionBuffer& rows) { return {rows.data(), rows.size()}; }

Mask FullMask(size_t rows);
/// Where a BOOLEAN vector is TRUE.
Mask TrueMask(const Vector& booleans);
/// Where a vector is not NULL.
Mask ValidMask(const Vector& values);
/// Clears `mask` where `values` is NULL.
void ClearNulls(const Mask& mask, const Vector& values);
/// Flips every byte.
void Invert(const Mask& mask);
Vector MaskToBooleans(const Mask& mask);

SelectionBuffer Select(const Mask& mask);
/// The rows from `first`, `count` of them.
SelectionBuffer Sequence(size_t count, uint32_t first = 0);
/// `outer[inner[i]]` for each i.
SelectionBuffer Compose(Selection outer, Selection inner);

/// The rows of `values` where `mask` is set, of which there are `count`. Beats Take when most are.
Vector Compress(const Vector& values, const Mask& mask, size_t count);
/// `values`, NULL also where `mask` is clear.
Vector KeepOnly(const Vector& values, Mask mask);
/// The inverse of Take: `size` rows, with `values[i]` at `rows[i]` and NULL elsewhere. Requires: some values.
Vector Spread(const Vector& values, Selection rows, size_t size);

}  // namespace firn
