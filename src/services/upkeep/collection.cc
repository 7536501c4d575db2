#include "services/upkeep/collection.h"

#include <charconv>
#include <utility>

#include "engine/spill/spill_file.h"
#include "services/loading/stage_files.h"
#include "services/upkeep/clustering_order.h"
#include "storage/partition_layout.h"

namespace firn {

std::vector<StoredFile> Collection::ListPartitions() {
  const std::vector<ObjectInfo> objects = account_.store().List(kPartitionPrefix);
  const int64_t now = account_.clock().Now();
  std::vector<StoredFile> files;
  std::unordered_map<FileId, int64_t> seen;
  for (const ObjectInfo& object : objects) {
    const std::string_view name = std::string_view(object.key).substr(kPartitionPrefix.size());
    const std::optional<FileId> id = Uuid::Parse(name.substr(0, name.find('.')));
    if (!id || PartitionKey(*id) != object.key) continue;
    const auto earlier = first_seen_.find(*id);
    files.push_back({*id, earlier == first_seen_.end() ? now : earlier->second});
    seen[*id] = files.back().written;
  }
  first_seen_ = std::move(seen);
  return files;
}

// Listing comes first: an object is committed before anything is stored under its id.
void Collection::ForgetPurgedObjects() {
  const RecordStore curves = account_.catalog().Records(kCurveRecords);
  const std::vector<KeyValue> curve_records = curves.Scan("");
  const std::vector<ObjectId> stages = StagesWithFiles(account_.store());
  const SnapshotPtr snapshot = account_.catalog().Read();
  const auto is_purged = [&](ObjectId id) {
    return snapshot->ObjectAt(id, snapshot->point().commit) == nullptr;
  };
  for (const KeyValue& record : curve_records) {
    ObjectId table = 0;
    std::from_chars(record.key.data(), record.key.data() + record.key.size(), table);
    if (is_purged(table)) curves.Delete(record.key, Durability::kLazy);
  }
  for (const ObjectId stage : stages) {
    if (is_purged(stage)) StageFiles(account_.store(), stage).RemoveAll();
  }
}

// Ages are counted from when a file was first listed, since the store's clock may not be ours.
void Collection::RemoveAbandonedSpill(int64_t settled) {
  const std::vector<ObjectInfo> objects = account_.store().List(kSpillPrefix);
  const int64_t now = account_.clock().Now();
  std::map<std::string, int64_t> seen;
  for (const ObjectInfo& object : objects) {
    const auto earlier = spill_first_seen_.find(object.key);
    const int64_t since = earlier == spill_first_seen_.end() ? now : earlier->second;
    if (since < settled) {
      account_.store().Delete(object.key);
    } else {
      seen[object.key] = since;
    }
  }
  spill_first_seen_ = std::move(seen);
}

void Collection::Run() {
  Collector collector(account_.catalog());
  collector.ExpireHistory();
  collector.MarkUnreachable();
  collector.MarkOrphans(ListPartitions());
  collector.Sweep([&](FileId file) { account_.store().Delete(PartitionKey(file)); });
  RemoveAbandonedSpill(collector.SettledTime());
  ForgetPurgedObjects();
}

}  // namespace firn
