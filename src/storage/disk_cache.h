#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

#include "base/error.h"
#include "base/file_system.h"
#include "storage/lru_map.h"

namespace firn {

/// Named, unchanging blobs in a folder, dropped in order of last use, also across restarts. Safe to call from
/// any thread. Nothing is synced, and a fault or a damaged file is only a miss.
class DiskCache {
 public:
  /// Makes `folder` if need be, and throws if it cannot.
  DiskCache(std::string folder, uint64_t limit, FileSystem& files = FileSystem::Local());

  bool Has(const std::string& name);
  std::optional<std::string> Get(const std::string& name);
  void Put(const std::string& name, std::string bytes);

 private:
  std::string PathOf(const std::string& name) const;
  /// Records a file, and removes the oldest while there are too many bytes.
  void Admit(const std::string& name, uint64_t bytes);
  void Discard(const std::string& path);
  void ReportOnce(const Error& error);

  const std::string folder_;
  const uint64_t limit_;
  FileSystem& files_;
  std::mutex mutex_;
  LruMap<std::string, std::monostate> entries_;
  std::atomic<bool> reported_ = false;
};

}  // namespace firn
