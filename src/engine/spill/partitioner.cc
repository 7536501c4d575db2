#include "engine/spill/partitioner.h"

#include <algorithm>
#include <utility>

#include "data/hash.h"
#include "engine/collector.h"
#include "engine/partitioning.h"

namespace firn {

Buffer<uint16_t> HashSplit::PartitionsOf(std::span<const uint64_t> hashes) const {
  const Buffer<uint16_t> partition_of(hashes.size());
  std::ranges::transform(hashes, partition_of.data(), [level = level, count = partitions](uint64_t hash) {
    return (((level == 0 ? hash : HashWord(hash + level)) >> 48) * count) >> 16;
  });
  return partition_of;
}

Buffer<uint16_t> HashSplit::PartitionsOf(const Batch& rows) const {
  const Buffer<uint64_t> hashes = HashRows(std::span(rows.columns).first(keys), rows.rows);
  return PartitionsOf({hashes.data(), rows.rows});
}

SpillPartitioner::SpillPartitioner(std::shared_ptr<SpillFile> file, HashSplit split,
                                   const Execution& execution)
    : file_(std::move(file)),
      split_(split),
      budget_(execution.resources.budget),
      pressure_(execution),
      slots_(execution) {}

void SpillPartitioner::Push(Batch batch, Task task) {
  Slot& slot = slots_.Get(task.slot, budget_, split_.partitions);
  // Flushing makes one flat copy.
  slot.memory.Grow(HeldBytes(batch) + FlatBytes(batch));
  slot.batches.push_back(Detach(std::move(batch)));
  if (slot.memory.bytes() >= pressure_.buffer_bytes()) Flush(slot);
}

void SpillPartitioner::Flush(Slot& slot) const {
  if (slot.batches.empty()) return;
  const Batch all = Concatenate(std::exchange(slot.batches, {}));
  const Partitioned rows = Partition(split_.PartitionsOf(all), split_.partitions);
  for (size_t partition = 0; partition < split_.partitions; ++partition) {
    if (!rows.Items(partition).empty())
      slot.blocks[partition].push_back(file_->Write(all.Take(rows.Items(partition))));
  }
  slot.memory.Resize(0);
}

std::vector<SpilledRows> SpillPartitioner::Finish() {
  std::vector<SpilledRows> partitions(split_.partitions, {file_});
  for (Slot* slot : slots_.All()) {
    Flush(*slot);
    for (size_t i = 0; i < partitions.size(); ++i) partitions[i].blocks.append_range(slot->blocks[i]);
  }
  return partitions;
}

std::vector<SpilledRows> Repartition(const PlanNode& node, const SpilledRows& rows, HashSplit split,
                                     Execution& execution) {
  SpillPartitioner partitioner(rows.file, split, execution);
  ForEachPart(node, rows.blocks.size(), execution,
              [&](size_t block, size_t slot) { partitioner.Push(rows.Read(block), {slot}); });
  return partitioner.Finish();
}

}  // namespace firn
