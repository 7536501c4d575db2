#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace firn {

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  virtual uint64_t size() const = 0;
  /// Fewer than `length` bytes only where the file ends.
  virtual std::string Read(uint64_t offset, uint64_t length) = 0;
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void Append(std::string_view bytes) = 0;
  /// Makes the bytes survive a loss of power. The file's name does so only after FileSystem::SyncFolder.
  virtual void Sync() = 0;
};

struct FileStatus {
  bool is_folder = false;
  uint64_t size = 0;
  int64_t modified = 0;  ///< Nanoseconds since 1970.
};

/// The file calls on which durability rests, so that a test can fail them or forget what was not synced.
/// Safe to call from any thread. A fault is errors::kIo, and names the path.
class FileSystem {
 public:
  /// The machine's own.
  static FileSystem& Local();

  virtual ~FileSystem() = default;

  /// Null if there is no such file.
  virtual std::unique_ptr<ReadableFile> Open(const std::string& path) = 0;
  /// Fails if `path` exists.
  virtual std::unique_ptr<WritableFile> Create(const std::string& path) = 0;
  virtual std::optional<FileStatus> Status(const std::string& path) = 0;
  /// Sets the time of modification to now, if the file exists.
  virtual void Touch(const std::string& path) = 0;

  enum class Moved : uint8_t { kYes, kTargetExists, kPathMissing };
  /// Atomic. Without `replace`, leaves an existing `to` alone.
  virtual Moved Move(const std::string& from, const std::string& to, bool replace) = 0;
  /// Does nothing if there is no such file.
  virtual void Remove(const std::string& path) = 0;

  /// Makes the missing folders of `path`, itself included.
  virtual void MakeFolders(const std::string& path) = 0;
  /// Whether the folder was empty and is now gone.
  virtual bool RemoveFolderIfEmpty(const std::string& path) = 0;
  /// Makes the folder's entries survive a loss of power.
  virtual void SyncFolder(const std::string& path) = 0;
  /// The names in a folder, in any order; none if there is no such folder.
  virtual std::vector<std::string> ListFolder(const std::string& path) = 0;
};

}  // namespace firn
