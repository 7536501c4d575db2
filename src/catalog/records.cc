#include "catalog/records.h"

#include <fmt/format.h>

#include "base/error_codes.h"

namespace firn {

std::string_view RecordBody(std::string_view record) {
  if (record.empty() || record[0] == 0)
    throw Error(errors::kCorrupt, "A record in the metastore is damaged.");
  if (const auto format = static_cast<uint8_t>(record[0]); format > kCatalogFormat) {
    throw Error(errors::kConfiguration, fmt::format("The metastore has format {}, from a newer Firn; this "
                                                    "one reads up to format {}. Upgrade Firn to open it.",
                                                    format, kCatalogFormat));
  }
  return record.substr(1);
}

std::optional<VersionRecord> ReadVersion(KeyValueReader& reader, const Keys& keys, ObjectId table,
                                         CommitNumber commit) {
  const auto found =
      reader.Last({keys.Of(KeySpace::kVersion, table), keys.Of(KeySpace::kVersion, table, commit + 1)});
  if (!found) return std::nullopt;
  return DecodeRecord<VersionRecord>(found->value);
}

CommitNumber ReadCommitAt(KeyValueReader& reader, const Keys& keys, int64_t time) {
  if (time < 0) return 0;
  const auto found = reader.Last(
      {keys.Of(KeySpace::kCommitTime), keys.Of(KeySpace::kCommitTime, static_cast<uint64_t>(time) + 1)});
  return found ? DecodeRecord<CommitNumber>(found->value) : 0;
}

void PutExpiring(KeyValueWriter& writer, const Keys& keys, const std::string& key, std::string_view record,
                 int64_t expires) {
  writer.Put(key, record);
  writer.Put(keys.Of(KeySpace::kExpiry, expires, key), EncodeRecord(key));
}

void DeleteExpired(Metastore& store, const Keys& keys, int64_t now) {
  constexpr size_t kBatch = 1000;
  const KeyRange due{keys.Of(KeySpace::kExpiry), keys.Of(KeySpace::kExpiry, now)};
  for (size_t deleted = kBatch; deleted == kBatch;) {
    store.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
      const std::vector<KeyValue> entries = writer.Scan(due, kBatch, ScanOrder::kAscending);
      for (const KeyValue& entry : entries) {
        writer.Delete(DecodeRecord<std::string>(entry.value));
        writer.Delete(entry.key);
      }
      deleted = entries.size();
    });
  }
}

}  // namespace firn
