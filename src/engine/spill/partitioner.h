#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/operator.h"
#include "engine/spill/pressure.h"
#include "engine/spill/spill_file.h"

namespace firn {

/// A way to split rows by the hash of their leading columns.
struct HashSplit {
  size_t keys = 0;
  size_t partitions = 1;
  /// Rows of one partition are spread evenly by a split at any other level. Level 0 uses the hash's top bits.
  uint64_t level = 0;

  Buffer<uint16_t> PartitionsOf(std::span<const uint64_t> hashes) const;
  Buffer<uint16_t> PartitionsOf(const Batch& rows) const;
};

/// Spills the rows pushed to it, each partition's in blocks of their own.
class SpillPartitioner final : public Consumer {
 public:
  SpillPartitioner(std::shared_ptr<SpillFile> file, HashSplit split, const Execution& execution);

  void Push(Batch batch, Task task) override;
  /// By partition.
  std::vector<SpilledRows> Finish();

 private:
  struct Slot {
    Slot(MemoryBudget& budget, size_t partitions) : memory(budget), blocks(partitions) {}
    std::vector<Batch> batches;
    MemoryReservation memory;
    std::vector<std::vector<SpillBlock>> blocks;
  };

  void Flush(Slot& slot) const;

  std::shared_ptr<SpillFile> file_;
  HashSplit split_;
  MemoryBudget& budget_;
  MemoryPressure pressure_;
  PerSlot<Slot> slots_;
};

/// Splits `rows` on all threads, as work of `node`.
std::vector<SpilledRows> Repartition(const PlanNode& node, const SpilledRows& rows, HashSplit split,
                                     Execution& execution);

}  // namespace firn
