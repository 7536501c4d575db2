#include "services/upkeep/table_keeper.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error_codes.h"
#include "compiler/changes/materialization.h"
#include "services/upkeep/clustering_state.h"

namespace firn {

// A rewrite holds its rows three times over: in the cache, as scanned, and end to end.
TableKeeper::TableKeeper(Account& account, ObjectId table, size_t memory_bytes)
    : account_(account),
      table_(table),
      memory_bytes_(memory_bytes),
      limits_{.file_rows = account.file_rows(), .memory_bytes = memory_bytes / 3} {}

bool TableKeeper::IsSettled(const Snapshot& snapshot) const {
  return snapshot.Find(table_)->altered.commit <= settled_at_ &&
         snapshot.Version(table_)->point().commit <= settled_at_;
}

std::vector<FileRef> TableKeeper::ChooseFiles(const Snapshot& snapshot, const Object& table,
                                              const TableReader& reader) {
  const TableVersionPtr version = snapshot.Version(table_);
  limits_.columns = table.table.columns.size();
  if (!IsReclustered(table) || version->summary().files < 2) {
    order_.reset();
    return ChooseFilesToCompact(version->Files(), limits_);
  }
  ClusteringOrder order(table.table.cluster_keys, table, snapshot);
  if (!order_ || !order_->SameKeys(order)) order_ = std::move(order);
  const RecordStore curves = account_.catalog().Records(kCurveRecords);
  if (order_->Prepare(*version, reader, curves)) order_->Save(curves);
  std::vector<FileRef> files = ChooseFilesToRecluster(order_->Spans(*version, reader), limits_);
  return files.empty() ? ChooseFilesToCompact(version->Files(), limits_) : files;
}

std::vector<FileMetadata> TableKeeper::Rewrite(const std::vector<FileRef>& files, const TableReader& reader,
                                               const Cancellation& cancellation) const {
  std::vector<ExprPtr> values = reader.StoredValues();
  const size_t stored = values.size();
  if (order_) values.append_range(order_->keys());
  Batch rows = reader.Read(files, values);
  std::vector<uint32_t> sequence(rows.rows);
  std::ranges::iota(sequence, 0);
  if (order_) sequence = SortedRowNumbers(order_->Places(std::span(rows.columns).subspan(stored)));
  rows.columns.resize(stored);

  // Equal shares leave no small file at the end.
  uint64_t bytes = 0;
  for (const FileRef& file : files) bytes += file.bytes;
  const auto shares = static_cast<uint64_t>(std::ceil(limits_.Fill(rows.rows, bytes)));
  PartitionWriter writer(
      account_.store(), reader.StoredColumns(),
      {.file_bytes = 2 * limits_.file_bytes, .file_rows = (rows.rows + shares - 1) / shares});
  for (size_t first = 0; first < rows.rows; first += kBatchRows) {
    cancellation.Check();
    writer.Append(rows.Take(std::span(sequence).subspan(first, std::min(kBatchRows, rows.rows - first))));
  }
  return writer.Finish();
}

bool TableKeeper::StepOn(Warehouse& warehouse, QueryControl& control) {
  const std::unique_ptr<Transaction> transaction = account_.catalog().Begin();
  const SnapshotPtr snapshot = transaction->Read();
  const ObjectPtr table = snapshot->Find(table_);
  if (table == nullptr) return false;
  const Object stored = changes::WithHiddenColumns(*table);
  const TableReader reader(stored, warehouse, control);
  const std::vector<FileRef> files = ChooseFiles(*snapshot, stored, reader);
  if (files.empty()) {
    settled_at_ = snapshot->point().commit;
    return false;
  }
  if (std::ranges::contains(account_.catalog().Locks(), table_, &LockInfo::object)) return false;

  std::vector<FileId> removed(files.size());
  std::ranges::transform(files, removed.begin(), &FileRef::id);
  transaction->ChangeFiles(table_, Rewrite(files, reader, control.cancellation), std::move(removed),
                           ChangeCause::kUpkeep);
  transaction->Commit();
  return true;
}

bool TableKeeper::Step(QueryControl& control) {
  // A warehouse of its own takes no thread, memory or cached column from users' queries.
  Warehouse warehouse({.memory_bytes = memory_bytes_}, account_.store());
  try {
    return StepOn(warehouse, control);
  } catch (const Error& error) {
    if (error.code() == errors::kOutOfMemory.code) limits_.memory_bytes /= 4;
    throw;
  }
}

}  // namespace firn
