#pragma once

#include <cstddef>
#include <cstdint>

#include "data/hash.h"
#include "data/statistics.h"

namespace firn {

/// The rank of the worker whose cache `file` belongs in, by jump consistent hashing (Lamping and Veach,
/// 2014). Shares are even, growing a warehouse moves only the files that the new workers take, and a worker
/// that is replaced in its rank moves none.
inline size_t PlaceFile(const FileId& file, size_t workers) {
  uint64_t state = CombineHashes(HashWord(file.high), file.low);
  for (size_t owner = 0;;) {
    state = HashWord(state + kHashMultiplier);
    // The next size of warehouse at which the file would move, to the worker just added.
    const uint64_t next = (uint64_t{owner + 1} << 32) / ((state >> 32) + 1);
    if (next >= workers) return owner;
    owner = next;
  }
}

}  // namespace firn
