#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace firn {

class ObjectStore;

/// Where the objects are, as the command line says it.
struct StorageOptions {
  /// s3://BUCKET/PREFIX; empty for the data folder.
  std::string url;
  /// http://HOST:PORT or https://HOST:PORT; empty for Amazon's own.
  std::string s3_endpoint;
  /// A request is tried again after it has been silent for this long.
  int64_t s3_timeout_seconds = 10;
  /// Where external stages may be, each as `s3_endpoint`. The first is for those that name none.
  std::vector<std::string> stage_endpoints;
};

/// The store that `options` name, or else the one in `data_folder`. Throws errors::kConfiguration if they are
/// malformed, and errors::kIo if the bucket cannot be listed.
std::unique_ptr<ObjectStore> OpenObjectStore(const StorageOptions& options, const std::string& data_folder,
                                             FileSystem& files = FileSystem::Local());

}  // namespace firn
