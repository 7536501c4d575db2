#include "plan/outcome.h"

#include <unordered_map>
#include <utility>

namespace firn {

void RowChanges::Merge(RowChanges other) {
  removed.append_range(other.removed);
  for (FileMetadata& file : other.added) added.push_back(std::move(file));
  updated += other.updated;
  deleted += other.deleted;
  multi_joined += other.multi_joined;
}

void Outcome::Merge(Outcome other) {
  std::unordered_map<uint32_t, size_t> positions;
  for (size_t i = 0; i < counters.size(); ++i) positions.emplace(counters[i].node, i);
  for (const OperatorCounters& share : other.counters) {
    const auto [position, is_new] = positions.emplace(share.node, counters.size());
    if (is_new) {
      counters.push_back(share);
      continue;
    }
    OperatorCounters& sum = counters[position->second];
    sum.rows += share.rows;
    sum.nanos += share.nanos;
    sum.memory_bytes += share.memory_bytes;
    sum.files_total += share.files_total;
    sum.files_pruned += share.files_pruned;
    sum.files_cached += share.files_cached;
    sum.row_groups_pruned += share.row_groups_pruned;
    sum.bytes_read += share.bytes_read;
    sum.files_stolen += share.files_stolen;
    sum.bytes_spilled_local += share.bytes_spilled_local;
    sum.bytes_spilled_remote += share.bytes_spilled_remote;
  }
  scan_balance += other.scan_balance;
  for (WrittenFile& file : other.written) written.push_back(std::move(file));
  for (FileLoadReport& report : other.loaded) loaded.push_back(std::move(report));
  for (ResultChunk& chunk : other.result_chunks) result_chunks.push_back(std::move(chunk));
  for (UnloadedFile& file : other.unloaded) unloaded.push_back(std::move(file));
  changes.Merge(std::move(other.changes));
}

}  // namespace firn
