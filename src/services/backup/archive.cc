#include "services/backup/archive.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error_codes.h"
#include "catalog/records.h"
#include "storage/checksum.h"

namespace firn {
namespace {

constexpr int kArchiveFormat = 1;
constexpr std::string_view kIndexKey = "index";
constexpr std::string_view kHeading = "Firn backup, format ";
/// Part of the format: a checksum is chained over pieces of this size.
constexpr uint64_t kPieceBytes = uint64_t{16} << 20;

using StoredRecords = std::vector<std::pair<std::string, std::string>>;

std::string ObjectKey(const std::string& key) { return "objects/" + key; }

uint64_t ChecksumOf(std::string_view bytes) {
  uint64_t checksum = 0;
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes)
    checksum = Checksum(bytes.substr(at, kPieceBytes), checksum);
  return checksum;
}

/// Returns the checksum.
uint64_t Pour(ObjectStore& source, const std::string& key, uint64_t size, Upload& upload) {
  uint64_t checksum = 0;
  for (uint64_t at = 0; at < size; at += kPieceBytes) {
    const std::string piece = source.Read(key, {at, std::min(kPieceBytes, size - at)});
    checksum = Checksum(piece, checksum);
    upload.Append(piece);
  }
  return checksum;
}

std::unique_ptr<ObjectStore> Open(const BackupPlace& place, StorageOptions storage) {
  if (!place.location.contains("://")) return OpenLocalStore(place.location);
  storage.url = place.location;
  if (!place.s3_endpoint.empty()) storage.s3_endpoint = place.s3_endpoint;
  return OpenObjectStore(storage, "");
}

}  // namespace

BackupSize ArchiveIndex::Size() const {
  BackupSize size{objects.size()};
  for (const ArchivedObject& object : objects) size.bytes += object.size;
  for (const ArchivedObject& segment : segments) size.bytes += segment.size;
  return size;
}

Archive::Archive(const BackupPlace& place, const StorageOptions& deployment_storage)
    : location_(place.location), store_(Open(place, deployment_storage)) {}

ArchivedObject Archive::Add(const std::string& key, std::string_view bytes) const {
  store_->Put(key, bytes);
  return {key, bytes.size(), ChecksumOf(bytes)};
}

ArchivedObject Archive::AddObject(ObjectStore& source, const std::string& key, uint64_t size) const {
  const std::unique_ptr<Upload> upload = store_->StartUpload(ObjectKey(key));
  const uint64_t checksum = Pour(source, key, size, *upload);
  upload->Finish();
  return {key, size, checksum};
}

ArchivedObject Archive::AddObject(const std::string& key, std::string_view bytes) const {
  ArchivedObject object = Add(ObjectKey(key), bytes);
  object.key = key;
  return object;
}

ArchivedObject Archive::AddSegment(size_t number, const std::vector<KeyValue>& records) const {
  StoredRecords stored;
  stored.reserve(records.size());
  for (const KeyValue& record : records) stored.emplace_back(record.key, record.value);
  return Add(fmt::format("metastore/{}", number), Serialize(stored));
}

void Archive::Finish(const ArchiveIndex& index) const {
  store_->Put(kIndexKey,
              fmt::format("{}{}\n{}", kHeading, kArchiveFormat, Seal(Serialize(index), kIndexKey)));
}

ArchiveIndex Archive::ReadIndex() const {
  if (!store_->Head(kIndexKey)) {
    throw Error(errors::kCorrupt,
                fmt::format("'{}' is not a finished backup: it has no '{}'.", location_, kIndexKey));
  }
  const std::string bytes = store_->ReadAll(kIndexKey);
  const size_t line_end = bytes.find('\n');
  if (!bytes.starts_with(kHeading) || line_end == std::string::npos) throw Damaged(kIndexKey);
  const auto newer = [&] {
    return Error(
        errors::kConfiguration,
        fmt::format("The backup '{}' was made by a newer Firn, and this one cannot read it.", location_));
  };
  int format = 0;
  std::from_chars(bytes.data() + kHeading.size(), bytes.data() + line_end, format);
  if (format > kArchiveFormat) throw newer();
  const std::optional<std::string> body = Unseal(bytes.substr(line_end + 1), kIndexKey);
  if (format != kArchiveFormat || !body) throw Damaged(kIndexKey);
  auto index = Deserialize<ArchiveIndex>(*body);
  if (index.catalog_format > kCatalogFormat) throw newer();
  return index;
}

void Archive::Extract(const ArchivedObject& object, ObjectStore& target) const {
  const std::string key = ObjectKey(object.key);
  CheckSize(key, object.size);
  const std::unique_ptr<Upload> upload = target.StartUpload(object.key);
  if (Pour(*store_, key, object.size, *upload) != object.checksum) throw Damaged(key);
  upload->Finish();
}

std::vector<KeyValue> Archive::ReadSegment(const ArchivedObject& segment) const {
  CheckSize(segment.key, segment.size);
  const std::string bytes = store_->ReadAll(segment.key);
  if (ChecksumOf(bytes) != segment.checksum) throw Damaged(segment.key);
  std::vector<KeyValue> records;
  for (auto& [key, value] : Deserialize<StoredRecords>(bytes))
    records.push_back({std::move(key), std::move(value)});
  return records;
}

void Archive::CheckSize(const std::string& key, uint64_t size) const {
  const std::optional<ObjectInfo> found = store_->Head(key);
  if (!found || found->size != size) throw Damaged(key);
}

Error Archive::Damaged(std::string_view key) const {
  return {errors::kCorrupt,
          fmt::format("The backup '{}' is damaged: '{}' is missing or altered.", location_, key)};
}

}  // namespace firn
