#pragma once

#include <memory>
#include <vector>

#include "data/statistics.h"
#include "engine/join/key_bitmap.h"

namespace firn {

/// The values of one key on a join's build side, for the scans beneath its probe side: exact where a bitmap
/// can hold them, else their range and a Bloom filter. NULL never passes.
class JoinFilter {
 public:
  /// `bitmap`, if there is one, is that of `keys`.
  JoinFilter(const Vector& keys, std::shared_ptr<const KeyBitmap> bitmap);

  bool MayMatch(const ColumnRange& range) const;
  /// The rows of `values` that may match.
  SelectionBuffer Passing(const Vector& values) const;

 private:
  std::shared_ptr<const KeyBitmap> bitmap_;
  ColumnRange range_;
  std::vector<uint64_t> bloom_;
};

}  // namespace firn
