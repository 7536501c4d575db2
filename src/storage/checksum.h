#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace firn {

/// XXH3. Stored in files: it never changes.
uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

/// Appends a checksum of `bytes` and `name`, so that damage shows, and so do the bytes of something else.
std::string Seal(std::string bytes, std::string_view name);
/// What was given to Seal under this name; none if it has changed since.
std::optional<std::string> Unseal(std::string sealed, std::string_view name);

}  // namespace firn
