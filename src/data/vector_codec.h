#pragma once

#include <string>
#include <string_view>

#include "data/vector.h"

/// Vectors as bytes, for exchanges, caches and stored results. Widths, bounds, constants and dictionaries
/// survive; a dictionary with more entries than rows loses those that no row uses. The bytes are
/// little-endian and carry no checksum.
namespace firn {

std::string EncodeVector(const Vector& vector);
std::string EncodeBatch(const Batch& batch);

/// The result owns its memory. Bytes that are cut short or malformed are errors::kCorrupt.
Vector DecodeVector(std::string_view bytes);
Batch DecodeBatch(std::string_view bytes);

}  // namespace firn
