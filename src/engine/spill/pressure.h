#pragma once

#include <cstddef>
#include <optional>

#include "engine/execution.h"

namespace firn {

/// Tells an operator when to stop holding rows, and how much to hold at a time once it has. Safe to call from
/// any thread.
class MemoryPressure {
 public:
  explicit MemoryPressure(const Execution& execution);

  /// For an operator that holds `held` bytes, which are charged, and will need `to_come` more to use them.
  bool MustSpill(size_t held, size_t to_come) const;
  /// Whether the cache may be evicting, so that a view of its strings would keep uncharged memory alive.
  bool IsTight() const;

  /// What an operator that has spilled works on at a time, over all threads.
  size_t part_bytes() const { return part_bytes_; }
  /// What one of its threads gathers before writing.
  size_t buffer_bytes() const { return buffer_bytes_; }
  /// Into how many partitions to split `bytes` so that each is likely to take under `most`.
  size_t FanOut(size_t bytes, size_t most) const;

 private:
  const MemoryBudget& budget_;
  const ColumnCache& cache_;
  std::optional<size_t> forced_after_;
  size_t part_bytes_;
  size_t buffer_bytes_;
};

}  // namespace firn
