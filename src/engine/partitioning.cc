#include "engine/partitioning.h"

#include <algorithm>
#include <utility>

namespace firn {
namespace {

constexpr size_t kRangeItems = size_t{1} << 16;

using RangeBody = FunctionRef<void(size_t, size_t)>;

Partitioned PartitionWith(const Buffer<uint16_t>& partition_of, size_t partitions,
                          FunctionRef<void(RangeBody)> for_each_range) {
  const size_t count = partition_of.size();
  if (partitions == 1) return {Sequence(count), {0, static_cast<uint32_t>(count)}};
  const size_t ranges = (count + kRangeItems - 1) / kRangeItems;
  const uint16_t* partition = partition_of.data();
  // For each range and partition: first a count, then where the next item goes.
  std::vector<uint32_t> cursors(ranges * partitions);
  for_each_range([&](size_t first, size_t end) {
    uint32_t* counts = &cursors[first / kRangeItems * partitions];
    for (size_t item = first; item < end; ++item) ++counts[partition[item]];
  });
  Partitioned result{SelectionBuffer(count), {0}};
  uint32_t position = 0;
  for (size_t index = 0; index < partitions; ++index) {
    for (size_t range = 0; range < ranges; ++range) {
      const uint32_t items = std::exchange(cursors[(range * partitions) + index], position);
      position += items;
    }
    result.starts.push_back(position);
  }
  for_each_range([&](size_t first, size_t end) {
    uint32_t* next = &cursors[first / kRangeItems * partitions];
    uint32_t* items = result.items.data();
    for (size_t item = first; item < end; ++item) items[next[partition[item]]++] = item;
  });
  return result;
}

}  // namespace

Partitioned Partition(const Buffer<uint16_t>& partition_of, size_t partitions) {
  const size_t count = partition_of.size();
  return PartitionWith(partition_of, partitions, [&](RangeBody body) {
    for (size_t first = 0; first < count; first += kRangeItems)
      body(first, std::min(first + kRangeItems, count));
  });
}

Partitioned Partition(const PlanNode& node, const Buffer<uint16_t>& partition_of, size_t partitions,
                      Execution& execution) {
  return PartitionWith(partition_of, partitions,
                       [&](RangeBody body) { ForEachRange(node, partition_of.size(), execution, body); });
}

void ForEachRange(const PlanNode& node, size_t count, Execution& execution, RangeBody body) {
  ForEachPart(node, (count + kRangeItems - 1) / kRangeItems, execution, [&](size_t range, size_t) {
    body(range * kRangeItems, std::min((range + 1) * kRangeItems, count));
  });
}

}  // namespace firn
