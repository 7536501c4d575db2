#pragma once

#include <cstdint>
#include <vector>

#include "base/fields.h"
#include "data/file_reports.h"
#include "data/statistics.h"
#include "plan/result_target.h"

namespace firn {

/// What one operator did, summed over threads and workers.
struct OperatorCounters {
  uint32_t node = 0;  ///< PlanNode::id
  uint64_t rows = 0;  ///< Given to its parent.
  uint64_t nanos = 0;
  uint64_t memory_bytes = 0;  ///< The most that it held.
  // Scans only. `files_pruned` includes those that the compiler pruned.
  uint64_t files_total = 0;
  uint64_t files_pruned = 0;
  uint64_t files_cached = 0;  ///< Scanned without a read from the object store.
  uint64_t row_groups_pruned = 0;
  uint64_t bytes_read = 0;    ///< From the object store.
  uint64_t files_stolen = 0;  ///< Read, whole or in part, by a worker that does not own them.
  // Operators that hold rows.
  uint64_t bytes_spilled_local = 0;
  uint64_t bytes_spilled_remote = 0;
  FIRN_FIELDS(node, rows, nanos, memory_bytes, files_total, files_pruned, files_cached, row_groups_pruned,
              bytes_read, files_stolen, bytes_spilled_local, bytes_spilled_remote)
};

struct WrittenFile {
  uint32_t target = 0;  ///< TableWriteNode::target
  FileMetadata metadata;
  FIRN_FIELDS(target, metadata)
};

/// What a TableChangeNode did.
struct RowChanges {
  std::vector<FileId> removed;
  std::vector<FileMetadata> added;  ///< They hold the rows of `removed` that are left.
  uint64_t updated = 0;
  uint64_t deleted = 0;
  uint64_t multi_joined = 0;  ///< Rows for which one of several changes had to be picked.
  FIRN_FIELDS(removed, added, updated, deleted, multi_joined)

  void Merge(RowChanges other);
};

/// What running a plan yields beside its rows.
struct Outcome {
  std::vector<OperatorCounters> counters;
  std::vector<WrittenFile> written;
  std::vector<FileLoadReport> loaded;  ///< One for each file of a StageScanNode, in no set order.
  RowChanges changes;
  /// A fingerprint of each piece that a scan had to read, less one for each that was read or proved needless.
  /// Over all workers it is zero if every piece was settled exactly once.
  uint64_t scan_balance = 0;
  std::vector<ResultChunk> result_chunks;  ///< In order. See PhysicalPlan::result.
  std::vector<UnloadedFile> unloaded;
  std::vector<uint64_t> sequence_values_taken;  ///< One for each of PhysicalPlan::sequences.
  FIRN_FIELDS(counters, written, loaded, changes, scan_balance, result_chunks, unloaded,
              sequence_values_taken)

  /// Adds another worker's share.
  void Merge(Outcome other);
};

}  // namespace firn
