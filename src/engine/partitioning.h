#pragma once

#include <vector>

#include "data/masks.h"
#include "engine/operator.h"

namespace firn {

/// Item numbers, grouped by partition and rising within each.
struct Partitioned {
  SelectionBuffer items;
  std::vector<uint32_t> starts;  ///< One for each partition, then the end.

  Selection Items(size_t partition) const {
    return View(items).subspan(starts[partition], starts[partition + 1] - starts[partition]);
  }
};

/// Groups the items by `partition_of`, on the calling thread.
Partitioned Partition(const Buffer<uint16_t>& partition_of, size_t partitions);
/// The same on all threads, as work of `node`.
Partitioned Partition(const PlanNode& node, const Buffer<uint16_t>& partition_of, size_t partitions,
                      Execution& execution);

/// Splits `count` items into ranges and runs `body` for each, on all threads, as work of `node`.
void ForEachRange(const PlanNode& node, size_t count, Execution& execution,
                  FunctionRef<void(size_t first, size_t end)> body);

}  // namespace firn
