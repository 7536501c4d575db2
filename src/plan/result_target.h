#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fields.h"

namespace firn {

/// A second form of a stored chunk, which a driver can read straight from the object store.
enum class DriverCopy : uint8_t { kNone, kJson, kArrow };

/// Where the rows of a result go once it has outgrown a reply.
struct ResultTarget {
  /// Each chunk's key is this and a random id. If it is empty, such rows are dropped.
  std::string key_prefix;
  std::vector<std::string> column_names;
  uint64_t chunk_bytes = 0;  ///< Roughly the most in a chunk, measured as ResultChunk::bytes is.
  DriverCopy copy = DriverCopy::kNone;
  FIRN_FIELDS(key_prefix, column_names, chunk_bytes, copy)
};

/// Consecutive rows of a result, in the object store. See results/stored_chunk.h.
struct ResultChunk {
  std::string key;
  uint64_t rows = 0;
  uint64_t bytes = 0;                  ///< No less than the characters of its cells in JSON.
  std::vector<uint32_t> wide_columns;  ///< The NUMBER columns that need more than int64 here.
  DriverCopy copy = DriverCopy::kNone;
  FIRN_FIELDS(key, rows, bytes, wide_columns, copy)

  std::string CopyKey() const { return key + ".driver"; }
};

}  // namespace firn
