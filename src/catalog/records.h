#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/serial.h"
#include "catalog/keys.h"
#include "catalog/manifest.h"
#include "catalog/object.h"

namespace firn {

/// The first byte of every record. Raise it for a change that an older Firn would misread.
inline constexpr uint8_t kCatalogFormat = 1;

/// What follows a record's format byte. Throws errors::kConfiguration if that is newer than kCatalogFormat.
std::string_view RecordBody(std::string_view record);

template <class T>
std::string EncodeRecord(const T& value) {
  return static_cast<char>(kCatalogFormat) + Serialize(value);
}

template <class T>
T DecodeRecord(std::string_view record) {
  return Deserialize<T>(RecordBody(record));
}

template <class T>
std::optional<T> DecodeIfAny(const std::optional<std::string>& record) {
  if (!record) return std::nullopt;
  return DecodeRecord<T>(*record);
}

/// The account's commit counter. Every commit reads and writes it, which puts them in one order.
struct HeadRecord {
  Point last;
  uint64_t next_position = 0;  ///< See Manifest::first.
  FIRN_FIELDS(last, next_position)
};

struct VersionRecord {
  ObjectId table = 0;
  Point point;
  FileSet files;
  FIRN_FIELDS(table, point, files)
};

/// All that a server needs to bring its cached catalog past one commit.
struct LogRecord {
  HeadRecord head;
  std::vector<Object> objects;
  std::vector<VersionRecord> versions;
  std::vector<ObjectId> purged;
  FIRN_FIELDS(head, objects, versions, purged)
};

struct StatementRecord {
  Point point;
  bool committed = false;  ///< The point is its own commit, not its snapshot.
  FIRN_FIELDS(point, committed)
};

/// Condemns a file or manifest.
struct MarkRecord {
  Uuid id;
  bool is_file = false;
  int64_t time = 0;
  FIRN_FIELDS(id, is_file, time)
};

/// The version of `table` that was current after `commit`, if it is still kept.
std::optional<VersionRecord> ReadVersion(KeyValueReader& reader, const Keys& keys, ObjectId table,
                                         CommitNumber commit);
/// The last commit at or before `time`; 0 if none is known.
CommitNumber ReadCommitAt(KeyValueReader& reader, const Keys& keys, int64_t time);

/// Puts a record that DeleteExpired removes after `expires`.
void PutExpiring(KeyValueWriter& writer, const Keys& keys, const std::string& key, std::string_view record,
                 int64_t expires);
void DeleteExpired(Metastore& store, const Keys& keys, int64_t now);

}  // namespace firn
