#include "catalog/collector.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "catalog/catalog_parts.h"

namespace firn {
namespace {

// Keeps each metastore transaction short, since users' commits wait for it.
constexpr size_t kBatch = 1000;

template <class T>
void InBatches(const std::vector<T>& items, FunctionRef<void(std::span<const T>)> handle) {
  for (size_t first = 0; first < items.size(); first += kBatch) {
    handle(std::span(items).subspan(first, std::min(kBatch, items.size() - first)));
  }
}

/// Tells how much history each object needs.
class Horizons {
 public:
  Horizons(const CatalogState& state, int64_t now, CommitNumber oldest_snapshot)
      : state_(state), now_(now), oldest_snapshot_(std::min(oldest_snapshot, state.commit())) {
    for (const ObjectPtr& holder : state.AllObjects()) {
      for (const HistoryHold& hold : holder->holds) {
        if (hold.until <= now || holder->dropped) continue;
        CommitNumber& from = held_.try_emplace(hold.table, hold.from).first->second;
        from = std::min(from, hold.from);
      }
    }
  }

  CommitNumber oldest_snapshot() const { return oldest_snapshot_; }

  bool CanPurge(const Object& object) const {
    return object.dropped && object.dropped->commit <= oldest_snapshot_ &&
           object.dropped->time < state_.RetainedSince(object, now_);
  }

  /// The earliest commit after which `object` may still be read.
  CommitNumber Of(KeyValueReader& reader, const Keys& keys, const Object& object) const {
    const CommitNumber retained =
        std::min(oldest_snapshot_, ReadCommitAt(reader, keys, state_.RetainedSince(object, now_)));
    const auto held = held_.find(object.id);
    return held == held_.end() ? retained : std::min(retained, held->second);
  }

 private:
  const CatalogState& state_;
  const int64_t now_;
  const CommitNumber oldest_snapshot_;
  std::map<ObjectId, CommitNumber> held_;
};

/// Adds to `expired` the entries from `first` up to the last one before `end`, if there are any.
void AllButLast(KeyValueReader& reader, const std::string& first, const std::string& end,
                std::vector<KeyRange>& expired) {
  const std::vector<KeyValue> last = reader.Scan({first, end}, 2, ScanOrder::kDescending);
  if (last.size() == 2) expired.push_back({first, last.front().key});
}

/// Marks those of `marks` that have no mark yet; with `orphans`, only if they have no record either.
size_t Mark(CatalogParts& parts, const std::vector<MarkRecord>& marks, bool orphans) {
  size_t total = 0;
  InBatches<MarkRecord>(marks, [&](std::span<const MarkRecord> batch) {
    size_t files = 0;
    parts.store.Write(Durability::kSynced, [&](KeyValueWriter& writer) {
      files = 0;
      for (MarkRecord mark : batch) {
        const std::string key = parts.keys.Of(KeySpace::kMark, mark.id);
        if (writer.Get(key) || (orphans && writer.Get(parts.keys.Of(KeySpace::kManifest, mark.id)))) continue;
        mark.time = parts.clock.Now();
        writer.Put(key, EncodeRecord(mark));
        files += mark.is_file ? 1 : 0;
      }
    });
    total += files;
  });
  return total;
}

}  // namespace

Collector::Collector(Catalog& catalog, int64_t margin_nanos)
    : parts_(*catalog.parts_), margin_nanos_(margin_nanos) {}

void Collector::ExpireHistory() {
  const Keys& keys = parts_.keys;
  const Activity activity = parts_.lease.AllActivity();
  const CatalogStatePtr state = parts_.log.Latest();
  // A running statement measures retention from its own start.
  const int64_t now = activity.busy_since - margin_nanos_;
  const Horizons horizons(*state, now, activity.oldest_snapshot);
  const std::vector<ObjectPtr> objects = state->AllObjects();

  std::vector<KeyRange> expired;
  parts_.store.Read([&](KeyValueReader& reader) {
    expired = {{keys.Of(KeySpace::kLog), keys.Of(KeySpace::kLog, horizons.oldest_snapshot() + 1)}};
    const int64_t longest_retained = now - (kMaxRetentionDays * kNanosPerDay);
    AllButLast(reader, keys.Of(KeySpace::kCommitTime), keys.Of(KeySpace::kCommitTime, longest_retained),
               expired);
    // Records outlast their own retention, since a clone at a past point must know all that a schema held.
    const CommitNumber records_horizon = ReadCommitAt(reader, keys, longest_retained);
    for (const ObjectPtr& object : objects) {
      const auto expire = [&](KeySpace space, CommitNumber horizon) {
        AllButLast(reader, keys.Of(space, object->id), keys.Of(space, object->id, horizon + 1), expired);
      };
      if (object->revision > 1) expire(KeySpace::kObjectHistory, records_horizon);
      if (!HasFiles(object->kind)) continue;
      // Versions go before their changes, so that no reader finds a version whose later changes are gone.
      const CommitNumber horizon = horizons.Of(reader, keys, *object);
      expire(KeySpace::kVersion, horizon);
      expire(KeySpace::kChange, horizon);
    }
  });
  InBatches<KeyRange>(expired, [&](std::span<const KeyRange> batch) {
    parts_.store.Write(Durability::kSynced, [&](KeyValueWriter& writer) {
      for (const KeyRange& range : batch) writer.DeleteRange(range);
    });
  });

  Transaction purge(parts_, 0);
  for (const ObjectPtr& object : objects) {
    if (horizons.CanPurge(*object)) purge.Purge(*object);
  }
  purge.Commit();
  DeleteExpired(parts_.store, keys, now);
}

// A later version is made of a version that this read sees, and of manifests that it does not see. So what
// is unreachable here stays so.
size_t Collector::MarkUnreachable() {
  std::vector<MarkRecord> unreachable;
  parts_.store.Read([&](KeyValueReader& reader) {
    std::unordered_map<Uuid, std::vector<ManifestLink>> unvisited;
    std::unordered_set<Uuid> files;
    reader.ForEach(parts_.keys.Under(KeySpace::kManifest), [&](const KeyValue& entry) {
      auto manifest = DecodeRecord<Manifest>(entry.value);
      if (manifest.height == 0) files.insert(manifest.id);
      unvisited.emplace(manifest.id, std::move(manifest.children));
    });
    reader.ForEach(parts_.keys.Under(KeySpace::kVersion), [&](const KeyValue& entry) {
      std::vector<ManifestLink> pending = DecodeRecord<VersionRecord>(entry.value).files.Links();
      while (!pending.empty()) {
        const auto visited = unvisited.extract(pending.back().id);
        pending.pop_back();
        if (!visited.empty()) pending.insert(pending.end(), visited.mapped().begin(), visited.mapped().end());
      }
    });
    unreachable.clear();
    for (const auto& [id, children] : unvisited) unreachable.push_back({id, files.contains(id)});
  });
  return Mark(parts_, unreachable, false);
}

int64_t Collector::SettledTime() const { return parts_.lease.AllActivity().busy_since - margin_nanos_; }

size_t Collector::MarkOrphans(std::span<const StoredFile> files) {
  const int64_t settled = SettledTime();
  std::vector<FileId> old;
  for (const StoredFile& file : files) {
    if (file.written < settled) old.push_back(file.id);
  }
  // Nearly all are committed, and a read finds that out without holding up anyone's commit.
  std::vector<MarkRecord> candidates;
  InBatches<FileId>(old, [&](std::span<const FileId> batch) {
    std::vector<std::string> keys;
    for (const FileId file : batch) keys.push_back(parts_.keys.Of(KeySpace::kManifest, file));
    std::vector<std::optional<std::string>> records;
    parts_.store.Read([&](KeyValueReader& reader) { records = reader.GetMany(keys); });
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!records[i]) candidates.push_back({batch[i], true});
    }
  });
  return Mark(parts_, candidates, true);
}

size_t Collector::Sweep(FunctionRef<void(FileId)> delete_file) {
  const int64_t settled = SettledTime();
  std::vector<MarkRecord> due;
  parts_.store.Read([&](KeyValueReader& reader) {
    due.clear();
    reader.ForEach(parts_.keys.Under(KeySpace::kMark), [&](const KeyValue& entry) {
      if (const auto mark = DecodeRecord<MarkRecord>(entry.value); mark.time < settled) due.push_back(mark);
    });
  });
  InBatches<MarkRecord>(due, [&](std::span<const MarkRecord> batch) {
    for (const MarkRecord& mark : batch) {
      if (mark.is_file) delete_file(mark.id);
    }
    parts_.store.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
      for (const MarkRecord& mark : batch) {
        writer.Delete(parts_.keys.Of(KeySpace::kManifest, mark.id));
        writer.Delete(parts_.keys.Of(KeySpace::kMark, mark.id));
      }
    });
  });
  return std::ranges::count_if(due, &MarkRecord::is_file);
}

}  // namespace firn
