#include "engine/aggregate/hash_aggregation.h"

#include <algorithm>
#include <utility>

#include "engine/collector.h"

namespace firn {
namespace {

constexpr size_t kPartitions = 128;
constexpr size_t kLargestHashedRun = size_t{1} << 16;
/// Fewer groups than this are merged by one thread.
constexpr size_t kFewToMerge = 4096;

size_t ByteSize(const std::vector<std::unique_ptr<Accumulator>>& accumulators) {
  size_t bytes = 0;
  for (const auto& accumulator : accumulators) bytes += accumulator->ByteSize();
  return bytes;
}

void UpdateFiltered(Accumulator& accumulator, const HashAggregation::Input& input, Selection groups) {
  const SelectionBuffer rows = Select(TrueMask(*input.filter));
  if (rows.size() == 0) return;
  const Batch args{{input.args.begin(), input.args.end()}, groups.size()};
  accumulator.Update(args.Take(View(rows)).columns, View(Compose(groups, View(rows))));
}

}  // namespace

HashAggregation::HashAggregation(const PlanNode& node, const Layout& keys,
                                 std::vector<const AggregateCall*> calls, Execution& execution)
    : node_(node), calls_(std::move(calls)), execution_(execution), slots_(execution) {
  for (const Column& key : keys) keys_.push_back(key.type.representation());
}

HashAggregation::Accumulators HashAggregation::MakeAccumulators() const {
  Accumulators accumulators;
  for (const AggregateCall* call : calls_)
    accumulators.push_back(MakeAccumulator(*call, execution_.settings()));
  return accumulators;
}

void HashAggregation::Add(Task task, std::span<const Vector> keys, size_t rows,
                          std::span<const Input> inputs) {
  Slot& slot = slots_.Get(task.slot, execution_.resources.budget);
  if (!slot.grouper) {
    slot.grouper.emplace(keys_);
    slot.accumulators = MakeAccumulators();
  }
  const bool one_group = keys.empty() && std::ranges::none_of(inputs, &Input::filter);
  const SelectionBuffer groups = slot.grouper->Assign(keys, one_group ? 1 : rows);
  const size_t group_count = slot.grouper->table().size();
  for (const auto& accumulator : slot.accumulators) accumulator->Resize(group_count);
  for (const Input& input : inputs) {
    Accumulator& accumulator = *slot.accumulators[input.call];
    if (one_group) {
      accumulator.UpdateOne(input.args, rows, 0);
    } else if (input.filter != nullptr) {
      UpdateFiltered(accumulator, input, View(groups));
    } else {
      accumulator.Update(input.args, View(groups));
    }
  }
  slot.memory.Resize(slot.grouper->ByteSize() + ByteSize(slot.accumulators));
  if (group_count < kLargestHashedRun - kBatchRows || slot.grouper->used_array()) return;
  parts_out_ != nullptr ? GiveParts(slot, task) : Seal(slot, kPartitions);
}

void HashAggregation::GiveParts(Slot& slot, Task task) const {
  Emit(slot.grouper->table(), slot.accumulators, 0, slot.grouper->table().size(), *parts_out_, task);
  slot.grouper.reset();
}

void HashAggregation::Seal(Slot& slot, size_t partitions) const {
  const GroupTable& table = slot.grouper->table();
  const Buffer<uint16_t> partition_of(table.size());
  std::ranges::transform(table.hashes(), partition_of.data(),
                         [=](uint64_t hash) { return ((hash >> 48) * partitions) >> 16; });
  Partitioned groups = Partition(partition_of, partitions);
  Batch keys = table.Keys(View(groups.items));
  slot.grouper.reset();
  // The states are put in order now, while they are in the cache, so that merging reads them straight
  // through.
  Accumulators ordered = MakeAccumulators();
  for (size_t i = 0; i < ordered.size(); ++i) {
    ordered[i]->Resize(keys.rows);
    ordered[i]->Merge(*slot.accumulators[i], View(groups.items), View(Sequence(keys.rows)));
  }
  slot.accumulators.clear();
  slot.memory.Resize(keys.ByteSize() + ByteSize(ordered));
  slot.runs.push_back(
      {std::move(groups.starts), std::move(keys), std::move(ordered), std::move(slot.memory)});
}

void HashAggregation::Finish(Consumer& out) {
  const std::vector<Slot*> slots = slots_.All();
  if (parts_out_ != nullptr) {
    for (const Slot* slot : slots) CountMemory(node_, slot->memory.bytes(), execution_);
    ForEachMorsel(node_, slots.size(), out, execution_, [&](size_t index, Task task) {
      if (slots[index]->grouper) GiveParts(*slots[index], task);
    });
    return;
  }
  if (slots.size() == 1 && slots[0]->runs.empty()) {
    const Slot& slot = *slots[0];
    CountMemory(node_, slot.memory.bytes(), execution_);
    const GroupTable& table = slot.grouper->table();
    constexpr size_t kMorselGroups = 4 * kBatchRows;
    ForEachMorsel(node_, (table.size() + kMorselGroups - 1) / kMorselGroups, out, execution_,
                  [&](size_t index, Task task) {
                    Emit(table, slot.accumulators, index * kMorselGroups,
                         std::min((index + 1) * kMorselGroups, table.size()), out, task);
                  });
    return;
  }

  const bool few = std::ranges::all_of(slots, [](const Slot* slot) {
    return slot->runs.empty() && slot->grouper->table().size() < kFewToMerge;
  });
  const size_t partitions = few ? 1 : kPartitions;
  ForEachPart(node_, slots.size(), execution_, [&](size_t index, size_t) {
    if (slots[index]->grouper) Seal(*slots[index], partitions);
  });
  std::vector<Run*> runs;
  for (Slot* slot : slots) {
    for (Run& run : slot->runs) {
      runs.push_back(&run);
      CountMemory(node_, run.memory.bytes(), execution_);
    }
  }
  ForEachMorsel(node_, partitions, out, execution_,
                [&](size_t partition, Task task) { MergePartition(runs, partition, out, task); });
}

void HashAggregation::MergePartition(std::span<Run* const> runs, size_t partition, Consumer& out,
                                     Task task) const {
  GroupTable table(keys_);
  const Accumulators accumulators = MakeAccumulators();
  MemoryReservation memory(execution_.resources.budget);
  size_t most_groups = 0;
  for (const Run* run : runs)
    most_groups += run->partition_starts[partition + 1] - run->partition_starts[partition];
  table.Reserve(std::min(most_groups, kLargestHashedRun));
  for (const Run* run : runs) {
    const uint32_t first = run->partition_starts[partition];
    const SelectionBuffer from = Sequence(run->partition_starts[partition + 1] - first, first);
    if (from.size() == 0) continue;
    const SelectionBuffer to(from.size());
    table.Assign(run->keys.Slice(first, from.size()).columns, from.size(), to.data());
    for (size_t i = 0; i < accumulators.size(); ++i) {
      accumulators[i]->Resize(table.size());
      accumulators[i]->Merge(*run->accumulators[i], View(from), View(to));
    }
    memory.Resize(table.ByteSize() + ByteSize(accumulators));
  }
  Emit(table, accumulators, 0, table.size(), out, task);
}

void HashAggregation::Emit(const GroupTable& table, const Accumulators& accumulators, size_t first,
                           size_t end, Consumer& out, Task task) {
  for (; first < end; first += kBatchRows) {
    Batch batch = table.Keys(View(Sequence(std::min(kBatchRows, end - first), first)));
    for (const auto& accumulator : accumulators)
      batch.columns.push_back(accumulator->Finish(first, batch.rows));
    out.Push(std::move(batch), task);
  }
}

}  // namespace firn
