#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"

namespace firn {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct ObjectInfo {
  std::string key;
  uint64_t size = 0;
  int64_t modified = 0;  ///< Nanoseconds since 1970, by the store's clock.
  std::string tag;       ///< Changes with the content. Only S3 gives one.
};

/// An object being written, for one thread at a time. Destroying it before Finish leaves nothing behind.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual void Append(std::string_view bytes) = 0;
  /// Publishes the object as ObjectStore::Put does.
  virtual void Finish() = 0;
};

/// Blobs addressed by key. A key is segments joined by '/'; an empty segment, "." or ".." is
/// errors::kInvalidArgument. A write is all or nothing, and durable when it returns.
///
/// Safe to call from any thread. Calls block, and retry what is transient. Any other fault is errors::kIo,
/// as is reading an object that does not exist; the message names the object.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  /// Exactly the bytes of each range, which a back end may fetch at the same time. A range that ends past
  /// the object is errors::kCorrupt.
  virtual std::vector<std::string> ReadRanges(std::string_view key, std::span<const ByteRange> ranges) = 0;
  std::string Read(std::string_view key, ByteRange range);
  virtual std::string ReadAll(std::string_view key) = 0;

  /// Creates or replaces the object.
  virtual void Put(std::string_view key, std::string_view bytes) = 0;
  /// A Put of bytes that arrive in pieces. The store must outlive the upload.
  virtual std::unique_ptr<Upload> StartUpload(std::string_view key) = 0;
  /// False, and changes nothing, if the object exists. Of several that race, one wins.
  virtual bool CreateIfAbsent(std::string_view key, std::string_view bytes) = 0;

  virtual std::optional<ObjectInfo> Head(std::string_view key) = 0;
  /// The objects whose keys start with `prefix`, which may end within a segment, in order of key.
  virtual std::vector<ObjectInfo> List(std::string_view prefix) = 0;
  /// Does nothing if the object does not exist.
  virtual void Delete(std::string_view key) = 0;

  /// A URL from which anyone may GET the object for `seconds`, at most a week. None if clients cannot reach
  /// this back end themselves.
  virtual std::optional<std::string> PresignGet(std::string_view /*key*/, int64_t /*seconds*/) {
    return std::nullopt;
  }
};

/// Throws errors::kInvalidArgument unless `key` is well formed. Every back end calls it.
void CheckObjectKey(std::string_view key);

/// A store that keeps each object as the file `folder`/key, and makes the folder if need be. Unlike S3, it
/// cannot hold both "a" and "a/b": the second write fails.
std::unique_ptr<ObjectStore> OpenLocalStore(const std::string& folder,
                                            FileSystem& files = FileSystem::Local());

/// The part of `store` whose keys start with "`account_id`/", without that prefix. `store` must outlive it.
std::unique_ptr<ObjectStore> OpenAccountStore(ObjectStore& store, std::string_view account_id);

}  // namespace firn
