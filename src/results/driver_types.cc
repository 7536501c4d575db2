#include "results/driver_types.h"

#include <algorithm>
#include <array>
#include <utility>

namespace firn {
namespace {

/// In the order of TypeId.
constexpr auto kNames = std::to_array<std::string_view>({"", "boolean", "fixed", "real", "text", "binary",
                                                         "date", "time", "timestamp_ntz", "timestamp_ltz",
                                                         "timestamp_tz", "variant", "object", "array"});
static_assert(kNames.size() == std::to_underlying(TypeId::kArray) + 1);

constexpr int64_t kMaxCharacterBytes = 4;

}  // namespace

DriverType DescribeForDrivers(const Type& type) {
  if (type.id == TypeId::kNull) return DescribeForDrivers(Type::Text());
  DriverType described{kNames[std::to_underlying(type.id)]};
  if (type.id == TypeId::kNumber || type.id == TypeId::kTime || type.is_timestamp()) {
    described.precision = type.precision;
    described.scale = type.scale;
  } else if (type.id == TypeId::kText) {
    described.length = type.length;
    described.byte_length =
        std::min<int64_t>(type.length * kMaxCharacterBytes, std::max(type.length, kMaxTextLength));
  } else if (type.id == TypeId::kBinary) {
    described.length = described.byte_length = type.length;
  }
  return described;
}

std::optional<TypeId> FindDriverType(std::string_view name) {
  const auto* found = std::find(kNames.begin() + 1, kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<TypeId>(found - kNames.begin());
}

}  // namespace firn
