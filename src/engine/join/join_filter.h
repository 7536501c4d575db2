#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "data/statistics.h"
#include "engine/join/key_bitmap.h"

namespace firn {

/// The values of one key on a join's build side, for the scans beneath its probe side: exact where a bitmap
/// can hold them, else their range and a Bloom filter. NULL never passes.
class JoinFilter {
 public:
  /// `bitmap`, if one is at hand, is that of `keys`.
  JoinFilter(Vector keys, bool is_on_all_workers, std::shared_ptr<const KeyBitmap> bitmap = nullptr);

  const Vector& keys() const { return keys_; }
  /// Whether every worker has made this same filter, so that none need send it.
  bool is_on_all_workers() const { return is_on_all_workers_; }

  /// Must precede the tests below. A filter that is only passed on to other workers is spared the work.
  void Build() const;
  bool MayMatch(const ColumnRange& range) const;
  /// The rows of `values` that may match.
  SelectionBuffer Passing(const Vector& values) const;

 private:
  Vector keys_;
  bool is_on_all_workers_;
  mutable std::once_flag is_built_;
  mutable std::shared_ptr<const KeyBitmap> bitmap_;
  mutable ColumnRange range_;
  mutable std::vector<uint64_t> bloom_;
};

}  // namespace firn
