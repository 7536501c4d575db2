#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"

namespace firn {
namespace errors {
/// Another server has the embedded metastore open.
inline constexpr ErrorKind kMetastoreInUse{199010, "55006"};
/// The connection broke during a commit, and the metastore could not be asked what became of it.
inline constexpr ErrorKind kCommitUnknown{199011, "08007"};
}  // namespace errors

/// A longer key is refused with errors::kLimitExceeded.
inline constexpr size_t kMaxKeyBytes = 2000;

/// The keys from `begin` up to but not including `end`, ordered as unsigned bytes.
struct KeyRange {
  std::string begin;
  std::string end;

  /// Requires: `prefix` has a byte other than 0xFF.
  static KeyRange WithPrefix(std::string prefix);
};

struct KeyValue {
  std::string key;
  std::string value;
};

enum class ScanOrder : uint8_t { kAscending, kDescending };

/// Reads one consistent state of a metastore. For one thread.
class KeyValueReader {
 public:
  virtual ~KeyValueReader() = default;

  /// One answer for each of `keys`, in their order.
  virtual std::vector<std::optional<std::string>> GetMany(std::span<const std::string> keys) = 0;
  virtual std::vector<KeyValue> Scan(const KeyRange& range, size_t limit, ScanOrder order) = 0;

  std::optional<std::string> Get(const std::string& key);
  std::vector<KeyValue> ScanAll(const KeyRange& range);
  std::optional<KeyValue> Last(const KeyRange& range);
  /// Visits `range` in order, holding only a few entries at a time.
  void ForEach(KeyRange range, FunctionRef<void(const KeyValue&)> visit);
};

/// A transaction, which reads its own writes.
class KeyValueWriter : public KeyValueReader {
 public:
  virtual void Put(const std::string& key, std::string_view value) = 0;
  virtual void Delete(const std::string& key) = 0;
  virtual void DeleteRange(const KeyRange& range) = 0;
};

enum class Durability : uint8_t {
  kSynced,  ///< On disk, with every earlier transaction, before Write returns.
  kLazy,    ///< Waits for no flush, so a power cut may lose it, whole.
};

/// An ordered, transactional map of bytes to bytes. Safe to call from any thread. A fault that retries do not
/// cure is errors::kIo.
///
/// A `body` may run more than once, so it must start afresh each time and let the store's exceptions pass.
/// It may call Read, which then sees only what is committed, but not Write.
class Metastore {
 public:
  virtual ~Metastore() = default;

  /// Shows `body` every transaction acknowledged before the call. Neither waits for writers nor blocks them.
  virtual void Read(FunctionRef<void(KeyValueReader&)> body) = 0;
  /// Runs `body` as one serializable transaction. If this throws, nothing was written, unless the error is
  /// errors::kCommitUnknown.
  virtual void Write(Durability durability, FunctionRef<void(KeyValueWriter&)> body) = 0;
  /// Read, for one key.
  virtual std::optional<std::string> Get(const std::string& key);

  /// Whether no other process can have this store open.
  virtual bool exclusive() const = 0;
};

/// Throws errors::kLimitExceeded for a key over kMaxKeyBytes.
void CheckKeySize(std::string_view key);

/// Opens or creates the SQLite file `path`, in a folder that exists. Throws errors::kMetastoreInUse.
std::unique_ptr<Metastore> OpenSqliteMetastore(const std::string& path);
/// Connects by a libpq URL, and creates the table `firn_metastore` there if it is missing.
std::unique_ptr<Metastore> OpenPostgresMetastore(const std::string& url);

}  // namespace firn
