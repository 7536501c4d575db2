#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "data/variant/variant.h"

/// Keys: bytes that are equal and ordered as the values that they stand for. No key begins another, so keys
/// may be put end to end. Each of these appends one to `out`.
namespace firn {

/// Numbers compare by value, a double as the shortest decimal that reads back as it; TIMESTAMP_LTZ and
/// TIMESTAMP_TZ by instant; containers item by item. Otherwise the kind decides.
void AppendVariantKey(Variant value, std::string& out);

// For machine values.
void AppendIntegerKey(Int128 value, std::string& out);
void AppendDoubleKey(double value, std::string& out);
void AppendStringKey(std::string_view bytes, std::string& out);

/// Reverses the order of the key that starts at `start` and ends `keys`.
void InvertKey(std::string& keys, size_t start);

inline std::string VariantKey(Variant value) {
  std::string key;
  AppendVariantKey(value, key);
  return key;
}

}  // namespace firn
