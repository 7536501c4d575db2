#include "catalog/commit_log.h"

#include <utility>

namespace firn {

CommitLog::CommitLog(Metastore& store, Keys keys, ManifestStore& manifests)
    : store_(store), keys_(keys), manifests_(manifests), cached_(std::make_shared<CatalogState>()) {}

CatalogStatePtr CommitLog::Cached() {
  const std::lock_guard lock(mutex_);
  return cached_;
}

CatalogStatePtr CommitLog::Latest() {
  const auto head = DecodeIfAny<HeadRecord>(store_.Get(keys_.Of(KeySpace::kHead)));
  CatalogStatePtr state = Cached();
  if (head && head->last.commit > state->commit()) {
    store_.Read([&](KeyValueReader& reader) { state = CatchUp(reader); });
  }
  return state;
}

CatalogStatePtr CommitLog::CatchUp(KeyValueReader& reader) {
  CatalogStatePtr cached = Cached();
  const auto head = DecodeIfAny<HeadRecord>(reader.Get(keys_.Of(KeySpace::kHead)));
  if (!head || head->last.commit <= cached->commit()) return cached;

  if (cached->commit() > 0) {
    const std::vector<KeyValue> tail = reader.ScanAll(
        {keys_.Of(KeySpace::kLog, cached->commit() + 1), keys_.Of(KeySpace::kLog, head->last.commit + 1)});
    // A server that lost its lease may find the log trimmed.
    if (tail.size() == head->last.commit - cached->commit()) {
      CatalogState state = *cached;
      for (const KeyValue& entry : tail) Apply(state, DecodeRecord<LogRecord>(entry.value));
      return Publish(std::move(state));
    }
  }
  return Publish(LoadAll(reader, *head));
}

CatalogState CommitLog::LoadAll(KeyValueReader& reader, const HeadRecord& head) const {
  LogRecord everything{.head = head};
  reader.ForEach(keys_.Under(KeySpace::kObject), [&](const KeyValue& entry) {
    everything.objects.push_back(DecodeRecord<Object>(entry.value));
  });
  reader.ForEach(keys_.Under(KeySpace::kCurrentVersion), [&](const KeyValue& entry) {
    everything.versions.push_back(DecodeRecord<VersionRecord>(entry.value));
  });
  CatalogState state;
  Apply(state, std::move(everything));
  return state;
}

void CommitLog::Apply(CatalogState& state, LogRecord commit) const {
  state.SetHead(commit.head);
  for (Object& object : commit.objects) state.Put(std::make_shared<Object>(std::move(object)));
  for (VersionRecord& version : commit.versions) {
    state.PutVersion(version.table, std::make_shared<TableVersion>(manifests_, std::move(version.files),
                                                                   version.point, true));
  }
  for (const ObjectId id : commit.purged) state.Purge(id);
}

CatalogStatePtr CommitLog::Publish(CatalogState state) {
  CatalogStatePtr published = std::make_shared<CatalogState>(std::move(state));
  const std::lock_guard lock(mutex_);
  if (published->commit() > cached_->commit()) cached_ = published;
  return published;
}

std::string CommitLog::Write(KeyValueWriter& writer, const LogRecord& commit) const {
  const Point point = commit.head.last;
  std::string log_record = EncodeRecord(commit);
  writer.Put(keys_.Of(KeySpace::kHead), EncodeRecord(commit.head));
  writer.Put(keys_.Of(KeySpace::kLog, point.commit), log_record);
  writer.Put(keys_.Of(KeySpace::kCommitTime, point.time), EncodeRecord(point.commit));
  for (const Object& object : commit.objects) {
    const std::string record = EncodeRecord(object);
    writer.Put(keys_.Of(KeySpace::kObject, object.id), record);
    writer.Put(keys_.Of(KeySpace::kObjectHistory, object.id, point.commit), record);
  }
  for (const VersionRecord& version : commit.versions) {
    manifests_.WriteUnsaved(writer, version.files);
    const std::string record = EncodeRecord(version);
    writer.Put(keys_.Of(KeySpace::kCurrentVersion, version.table), record);
    writer.Put(keys_.Of(KeySpace::kVersion, version.table, point.commit), record);
  }
  for (const ObjectId id : commit.purged) {
    for (const KeySpace space : {KeySpace::kObject, KeySpace::kObjectHistory, KeySpace::kCurrentVersion,
                                 KeySpace::kVersion, KeySpace::kChange, KeySpace::kLoad}) {
      writer.DeleteRange(keys_.Under(space, id));
    }
  }
  return log_record;
}

void CommitLog::Committed(const CatalogState& base, std::string_view log_record) {
  CatalogState state = base;
  Apply(state, DecodeRecord<LogRecord>(log_record));
  Publish(std::move(state));
}

}  // namespace firn
