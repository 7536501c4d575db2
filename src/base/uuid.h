#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/fields.h"

namespace firn {

/// A 128-bit id. The default is all zeros, and names nothing.
struct Uuid {
  uint64_t high = 0;
  uint64_t low = 0;
  FIRN_FIELDS(high, low)

  /// Unpredictable, in the form of a version 4 UUID.
  static Uuid Random();
  /// Reads 32 hex digits, with or without dashes.
  static std::optional<Uuid> Parse(std::string_view text);

  /// The usual 8-4-4-4-12 form.
  std::string ToString() const;

  auto operator<=>(const Uuid&) const = default;
};

}  // namespace firn

template <>
struct std::hash<firn::Uuid> {
  size_t operator()(const firn::Uuid& id) const noexcept { return id.high ^ id.low; }
};
