#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "results/result_set.h"

/// Rows of a result as Firn keeps them: with their names and exact types, compressed a column at a time, and
/// under a checksum that covers the chunk's key.
namespace firn {

std::string EncodeChunk(const ResultSet& rows, std::string_view key);

/// Gives the `columns` at these positions, or all, in at most one batch. Damage is errors::kCorrupt.
ResultSet DecodeChunk(std::string bytes, std::string_view key,
                      std::optional<std::span<const size_t>> columns = std::nullopt);

}  // namespace firn
