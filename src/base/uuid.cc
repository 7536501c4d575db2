#include "base/uuid.h"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>

#include "base/error.h"

namespace firn {

Uuid Uuid::Random() {
  Uuid id;
  FIRN_CHECK(getentropy(&id, sizeof id) == 0);
  id.high = (id.high & ~uint64_t{0xF000}) | 0x4000;
  id.low = (id.low >> 2) | (uint64_t{1} << 63);
  return id;
}

std::optional<Uuid> Uuid::Parse(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  if (digits.size() != 32) return std::nullopt;
  const auto read = [](const char* from, uint64_t& half) {
    return std::from_chars(from, from + 16, half, 16).ptr == from + 16;
  };
  Uuid id;
  if (!read(digits.data(), id.high) || !read(digits.data() + 16, id.low)) return std::nullopt;
  return id;
}

std::string Uuid::ToString() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xFFFF, high & 0xFFFF,
                     low >> 48, low & 0xFFFF'FFFF'FFFF);
}

}  // namespace firn
