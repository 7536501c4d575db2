#include "plan/outcome.h"

#include <algorithm>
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
  for (const OperatorCounters& share : other.counters) {
    // Counters stay in order of node, as a profile gives them.
    const auto position = std::ranges::lower_bound(counters, share.node, {}, &OperatorCounters::node);
    if (position == counters.end() || position->node != share.node) {
      counters.insert(position, share);
      continue;
    }
    OperatorCounters& sum = *position;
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
  sequence_values_taken.append_range(other.sequence_values_taken);
  for (WrittenFile& file : other.written) written.push_back(std::move(file));
  for (FileLoadReport& report : other.loaded) loaded.push_back(std::move(report));
  for (ResultChunk& chunk : other.result_chunks) result_chunks.push_back(std::move(chunk));
  for (UnloadedFile& file : other.unloaded) unloaded.push_back(std::move(file));
  changes.Merge(std::move(other.changes));
}

}  // namespace firn
