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
constexpr size_t kUsualGroupBytes = 96;

size_t ByteSize(const std::vector<std::unique_ptr<Accumulator>>& accumulators) {
  size_t bytes = 0;
  for (const auto& accumulator : accumulators) bytes += accumulator->ByteSize();
  return bytes;
}

void Update(Accumulator& accumulator, const HashAggregation::Input& input, Selection groups) {
  if (input.filter == nullptr) return accumulator.Update(input.args, groups);
  const SelectionBuffer rows = Select(TrueMask(*input.filter));
  if (rows.size() == 0) return;
  const Batch args{{input.args.begin(), input.args.end()}, groups.size()};
  accumulator.Update(args.Take(View(rows)).columns, View(Compose(groups, View(rows))));
}

}  // namespace

HashAggregation::HashAggregation(const PlanNode& node, const Layout& keys,
                                 std::vector<const AggregateCall*> calls, Execution& execution)
    : node_(node),
      calls_(std::move(calls)),
      execution_(execution),
      slots_(execution),
      pressure_(execution),
      file_(std::make_shared<SpillFile>(node.id, execution)) {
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
  if (spills_) return Spill(task, keys, rows, inputs);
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
    } else {
      Update(accumulator, input, View(groups));
    }
  }
  slot.memory.Resize(slot.grouper->ByteSize() + ByteSize(slot.accumulators));
  // A table doubles as it grows, and is copied when it is sealed.
  const bool is_pressed =
      !keys.empty() && pressure_.MustSpill(sealed_bytes_ + slot.memory.bytes(), 2 * slot.memory.bytes());
  if (!is_pressed && (group_count < kLargestHashedRun - kBatchRows || slot.grouper->used_array())) return;
  if (parts_out_ != nullptr) return GiveParts(slot, task);
  Seal(slot, kPartitions);
  if (is_pressed) spills_ = true;
}

void HashAggregation::Spill(Task task, std::span<const Vector> keys, size_t rows,
                            std::span<const Input> inputs) {
  Batch batch{{keys.begin(), keys.end()}, rows};
  Shape shape;
  for (const Input& input : inputs) {
    shape.push_back({input.call, input.args.size(), input.filter != nullptr});
    batch.columns.append_range(input.args);
    if (input.filter != nullptr) batch.columns.push_back(*input.filter);
  }
  std::unique_lock lock(mutex_);
  SpillPartitioner& partitioner =
      spilled_.try_emplace(std::move(shape), file_, HashSplit{keys.size(), kPartitions}, execution_)
          .first->second;
  lock.unlock();
  partitioner.Push(std::move(batch), task);
}

void HashAggregation::AddSpilled(const Batch& rows, const Shape& shape, KeyTable& table,
                                 const Accumulators& accumulators) const {
  const std::span columns(rows.columns);
  const SelectionBuffer groups(rows.rows);
  table.Assign(columns.first(keys_.size()), rows.rows, groups.data());
  for (const auto& accumulator : accumulators) accumulator->Resize(table.size());
  size_t next = keys_.size();
  for (const auto& [call, args, has_filter] : shape) {
    Update(*accumulators[call],
           {call, columns.subspan(next, args), has_filter ? &columns[next + args] : nullptr}, View(groups));
    next += args + (has_filter ? 1 : 0);
  }
}

void HashAggregation::GiveParts(Slot& slot, Task task) const {
  Emit(slot.grouper->table(), slot.accumulators, 0, slot.grouper->table().size(), *parts_out_, task);
  slot.grouper.reset();
}

void HashAggregation::Seal(Slot& slot, size_t partitions) {
  const KeyTable& table = slot.grouper->table();
  const Buffer<uint64_t> hashes = table.Hashes();
  Partitioned groups =
      Partition(HashSplit{keys_.size(), partitions}.PartitionsOf({hashes.data(), table.size()}), partitions);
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
  sealed_bytes_ += slot.memory.bytes();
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
    const KeyTable& table = slot.grouper->table();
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
  std::vector<SpilledPart> spilled(partitions);
  for (auto& [shape, partitioner] : spilled_) {
    std::vector<SpilledRows> parts = partitioner.Finish();
    for (size_t i = 0; i < parts.size(); ++i) spilled[i].emplace_back(&shape, std::move(parts[i]));
  }
  ForEachMorsel(node_, partitions, out, execution_, [&](size_t partition, Task task) {
    MergePartition(runs, partition, spilled[partition], out, task);
  });
}

void HashAggregation::MergePartition(std::span<Run* const> runs, size_t partition, const SpilledPart& spilled,
                                     Consumer& out, Task task) const {
  size_t needed = 0;
  for (const auto& [shape, rows] : spilled) needed += rows.bytes() + (rows.rows() * kUsualGroupBytes);
  const size_t most = pressure_.part_bytes() / execution_.slots();
  if (needed <= most) return MergeShare(runs, partition, {}, spilled, out, task);

  const HashSplit split{keys_.size(), pressure_.FanOut(needed, most), 1};
  std::vector<SpilledPart> shares(split.partitions);
  for (const auto& [shape, rows] : spilled) {
    SpillPartitioner partitioner(file_, split, execution_);
    for (size_t block = 0; block < rows.blocks.size(); ++block) {
      execution_.control.cancellation.Check();
      partitioner.Push(rows.Read(block), task);
    }
    std::vector<SpilledRows> parts = partitioner.Finish();
    for (size_t i = 0; i < parts.size(); ++i) shares[i].emplace_back(shape, std::move(parts[i]));
  }
  for (size_t i = 0; i < shares.size(); ++i) MergeShare(runs, partition, {split, i}, shares[i], out, task);
}

void HashAggregation::MergeShare(std::span<Run* const> runs, size_t partition, const Share& share,
                                 const SpilledPart& spilled, Consumer& out, Task task) const {
  KeyTable table(keys_);
  const Accumulators accumulators = MakeAccumulators();
  MemoryReservation memory(execution_.resources.budget);
  size_t most_groups = 0;
  for (const Run* run : runs)
    most_groups += run->partition_starts[partition + 1] - run->partition_starts[partition];
  table.Reserve(std::min(most_groups, kLargestHashedRun));
  for (const Run* run : runs) {
    const uint32_t first = run->partition_starts[partition];
    SelectionBuffer from = Sequence(run->partition_starts[partition + 1] - first, first);
    if (from.size() == 0) continue;
    Batch keys = run->keys.Slice(first, from.size());
    if (share.split.partitions > 1) {
      const Partitioned shares = Partition(share.split.PartitionsOf(keys), share.split.partitions);
      if (shares.Items(share.index).empty()) continue;
      keys = keys.Take(shares.Items(share.index));
      from = Compose(View(from), shares.Items(share.index));
    }
    const SelectionBuffer to(from.size());
    table.Assign(keys.columns, from.size(), to.data());
    for (size_t i = 0; i < accumulators.size(); ++i) {
      accumulators[i]->Resize(table.size());
      accumulators[i]->Merge(*run->accumulators[i], View(from), View(to));
    }
    memory.Resize(table.ByteSize() + ByteSize(accumulators));
  }
  for (const auto& [shape, rows] : spilled) {
    for (size_t block = 0; block < rows.blocks.size(); ++block) {
      execution_.control.cancellation.Check();
      const Batch all = rows.Read(block);
      for (size_t first = 0; first < all.rows; first += kBatchRows)
        AddSpilled(all.Slice(first, std::min(kBatchRows, all.rows - first)), *shape, table, accumulators);
      memory.Resize(table.ByteSize() + ByteSize(accumulators));
    }
  }
  Emit(table, accumulators, 0, table.size(), out, task);
}

void HashAggregation::Emit(const KeyTable& table, const Accumulators& accumulators, size_t first, size_t end,
                           Consumer& out, Task task) {
  for (; first < end; first += kBatchRows) {
    Batch batch = table.Keys(View(Sequence(std::min(kBatchRows, end - first), first)));
    for (const auto& accumulator : accumulators)
      batch.columns.push_back(accumulator->Finish(first, batch.rows));
    out.Push(std::move(batch), task);
  }
}

}  // namespace firn
