#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "data/type.h"

namespace firn {

/// A type as drivers are told of it, in `rowtype` and in Arrow's field metadata.
struct DriverType {
  std::string_view name;  ///< In lower case: "fixed", "timestamp_ntz".
  std::optional<int64_t> precision;
  std::optional<int64_t> scale;
  std::optional<int64_t> length;
  std::optional<int64_t> byte_length;
};

/// The type of a bare NULL is given as text.
DriverType DescribeForDrivers(const Type& type);

/// The kind of type with this DriverType::name.
std::optional<TypeId> FindDriverType(std::string_view name);

}  // namespace firn
