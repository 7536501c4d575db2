#include "services/backup/backup.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "base/thread_pool.h"
#include "catalog/catalog.h"
#include "catalog/export.h"
#include "catalog/records.h"
#include "services/backup/archive.h"
#include "services/history/history_store.h"
#include "services/loading/stage_files.h"
#include "services/sessions/session_record.h"
#include "services/stores.h"
#include "storage/partition_layout.h"

namespace firn {
namespace {

constexpr size_t kSegmentBytes = size_t{8} << 20;
/// No token or signed URL of the original is good for a copy, which has none of its results either.
constexpr std::array kRecordsLeftOut{kSessionRecords, kOutcomeRecords, kSecretRecords, kResultRecords};

std::optional<DeploymentRecord> DeploymentIn(Metastore& metastore) {
  std::optional<DeploymentRecord> deployment;
  metastore.Read([&](KeyValueReader& reader) { deployment = FindDeployment(reader); });
  return deployment;
}

/// Keeps an account's files from being collected. A lease does that, so a backup that dies holds nothing.
struct CollectionHold {
  CollectionHold(Metastore& metastore, AccountId account, const Clock& clock, int64_t lease_seconds)
      : catalog(metastore, account, clock, {.lease_nanos = lease_seconds * kNanosPerSecond}),
        snapshot(catalog.Read()) {}

  Catalog catalog;
  SnapshotPtr snapshot;
};

class BackupRun {
 public:
  BackupRun(const Stores& stores, const Archive& archive, std::vector<AccountEntry> accounts)
      : stores_(stores), archive_(archive), index_{kCatalogFormat, std::move(accounts)} {}

  BackupSize Run(int64_t lease_seconds) {
    const Clock clock;
    std::vector<std::unique_ptr<CollectionHold>> holds;
    holds.reserve(index_.accounts.size());
    for (const AccountEntry& account : index_.accounts) {
      holds.push_back(std::make_unique<CollectionHold>(*stores_.metastore, account.id, clock, lease_seconds));
    }
    // Stages go first, so that a file which is loaded and purged meanwhile is in its stage or in its table.
    for (const AccountEntry& account : index_.accounts) CopyStages(account.id);
    std::vector<ArchivedObject> partitions = CopyRecords();
    copiers_.ParallelFor(partitions.size(), [&](size_t i, size_t) {
      partitions[i] = archive_.AddObject(*stores_.objects, partitions[i].key, partitions[i].size);
    });
    index_.objects.append_range(partitions);
    archive_.Finish(index_);
    return index_.Size();
  }

 private:
  void CopyStages(AccountId account) {
    const std::string prefix = fmt::format("{}/", account);
    const std::unique_ptr<ObjectStore> store = OpenAccountStore(*stores_.objects, std::to_string(account));
    for (const uint64_t id : StagesWithFiles(*store)) {
      const StageFiles stage(*store, id);
      const std::vector<StagedFile> files = stage.List("");
      std::vector<std::vector<ArchivedObject>> copied(files.size());
      copiers_.ParallelFor(files.size(),
                           [&](size_t i, size_t) { copied[i] = CopyStagedFile(prefix, stage, files[i]); });
      for (const auto& objects : copied) index_.objects.append_range(objects);
    }
  }

  /// Follows a file that is replaced meanwhile, and skips one that is removed.
  std::vector<ArchivedObject> CopyStagedFile(const std::string& prefix, const StageFiles& stage,
                                             StagedFile file) const {
    while (true) {
      try {
        return {archive_.AddObject(*stores_.objects, prefix + file.key, file.bytes),
                archive_.AddObject(prefix + stage.NameKey(file.path), Serialize(file))};
      } catch (const Error&) {
        std::optional<StagedFile> current = stage.Find(file.path);
        if (!current) return {};
        if (current->key == file.key) throw;
        file = *std::move(current);
      }
    }
  }

  /// Returns the micro-partitions that the records need.
  std::vector<ArchivedObject> CopyRecords() {
    std::vector<ArchivedObject> partitions;
    stores_.metastore->Read([&](KeyValueReader& reader) {
      partitions.clear();
      index_.segments.clear();
      std::vector<KeyValue> records;
      size_t bytes = 0;
      const auto end_segment = [&] {
        index_.segments.push_back(archive_.AddSegment(index_.segments.size(), std::exchange(records, {})));
        bytes = 0;
      };
      const auto add = [&](const KeyValue& record) {
        records.push_back(record);
        bytes += record.key.size() + record.value.size();
        if (bytes >= kSegmentBytes) end_segment();
      };
      for (const AccountEntry& account : index_.accounts) {
        for (const FileRef& file : ExportAccount(reader, account.id, kRecordsLeftOut, add)) {
          partitions.push_back({fmt::format("{}/{}", account.id, PartitionKey(file.id)), file.bytes});
        }
      }
      end_segment();
    });
    return partitions;
  }

  const Stores& stores_;
  const Archive& archive_;
  ArchiveIndex index_;
  ThreadPool copiers_{kConcurrentCopies};
};

void Fill(const Stores& stores, const Archive& archive, const ArchiveIndex& index,
          const DeploymentRecord& deployment) {
  ThreadPool(kConcurrentCopies).ParallelFor(index.objects.size(), [&](size_t i, size_t) {
    archive.Extract(index.objects[i], *stores.objects);
  });
  stores.metastore->Write(Durability::kSynced, [&](KeyValueWriter& writer) {
    ImportDeployment(writer, deployment);
    for (const ArchivedObject& segment : index.segments) {
      for (const KeyValue& record : archive.ReadSegment(segment)) writer.Put(record.key, record.value);
    }
  });
}

void RemoveRestored(ObjectStore& objects, const ArchiveIndex& index) {
  try {
    for (const ArchivedObject& object : index.objects) objects.Delete(object.key);
    objects.Delete(kMarkerKey);
  } catch (const Error& error) {
    Log(LogLevel::kWarning, fmt::format("Empty the object store before trying again: {}", error.what()));
  }
}

}  // namespace

BackupSize BackUp(const DeploymentOptions& source, const BackupPlace& place) {
  const Stores stores = Stores::AsGuest(source);
  std::optional<DeploymentRecord> deployment = DeploymentIn(*stores.metastore);
  if (!deployment) throw Error(errors::kConfiguration, "The metastore holds no account to back up.");
  stores.CheckMarker(deployment->id);
  const Archive archive(place, source.storage);
  if (!archive.IsEmpty()) {
    throw Error(errors::kConfiguration,
                fmt::format("'{}' is not empty. A backup needs a place of its own.", place.location));
  }
  return BackupRun(stores, archive, std::move(deployment->accounts)).Run(source.lease_seconds);
}

BackupSize Restore(const BackupPlace& place, const DeploymentOptions& target) {
  if (!place.location.contains("://") && !FileSystem::Local().Status(place.location)) {
    throw Error(errors::kConfiguration, fmt::format("The backup '{}' does not exist.", place.location));
  }
  const Archive archive(place, target.storage);
  const ArchiveIndex index = archive.ReadIndex();
  const Stores stores(target);
  const auto refuse = [](std::string_view store) {
    throw Error(errors::kConfiguration,
                fmt::format("The {} is not empty. Restore only into empty stores.", store));
  };
  if (DeploymentIn(*stores.metastore)) refuse("metastore");
  // A new id keeps the copy's stores from pairing with the original's. The marker comes first, so that no
  // server starts on a restore that was cut short.
  const DeploymentRecord deployment{Uuid::Random(), index.accounts};
  if (!stores.objects->List("").empty() ||
      !stores.objects->CreateIfAbsent(kMarkerKey, deployment.id.ToString())) {
    refuse("object store");
  }
  try {
    Fill(stores, archive, index, deployment);
  } catch (const Error& error) {
    if (error.code() != errors::kCommitUnknown.code) RemoveRestored(*stores.objects, index);
    throw;
  }
  return index.Size();
}

}  // namespace firn
