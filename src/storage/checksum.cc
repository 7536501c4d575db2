#include "storage/checksum.h"

#include <xxhash.h>

#include <cstring>

namespace firn {

uint64_t Checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string Seal(std::string bytes, std::string_view name) {
  const uint64_t sum = Checksum(bytes, Checksum(name));
  bytes.append(reinterpret_cast<const char*>(&sum), sizeof sum);
  return bytes;
}

std::optional<std::string> Unseal(std::string sealed, std::string_view name) {
  uint64_t sum = 0;
  if (sealed.size() < sizeof sum) return std::nullopt;
  std::memcpy(&sum, sealed.data() + sealed.size() - sizeof sum, sizeof sum);
  sealed.resize(sealed.size() - sizeof sum);
  if (sum != Checksum(sealed, Checksum(name))) return std::nullopt;
  return sealed;
}

}  // namespace firn
