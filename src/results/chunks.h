#pragma once

#include <cstddef>
#include <vector>

#include "results/result_set.h"

namespace firn {

/// Consecutive rows of a result.
struct RowRange {
  size_t offset = 0;
  size_t rows = 0;
  FIRN_FIELDS(offset, rows)
};

struct Chunk {
  RowRange range;
  /// No less than the characters of its cells in JSON, for which JDBC sets memory aside.
  size_t bytes = 0;
};

/// Cuts a result into chunks that cover its rows in order. The first has about `first_bytes`, and each next
/// one twice as many, up to `most_bytes`, so that a client soon has rows and then needs few requests.
/// There is always a first chunk, and only it can be empty.
std::vector<Chunk> CutIntoChunks(const ResultSet& result, size_t first_bytes, size_t most_bytes);

}  // namespace firn
