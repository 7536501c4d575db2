#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/fields.h"
#include "data/external_location.h"
#include "data/file_format.h"

namespace firn {

/// What files COPY INTO a stage is to write. A file's path is `folder`, its partition and a slash if it has
/// one, `stem`, its numbers unless it is `single`, and `suffix`.
struct UnloadRequest {
  FileFormat format;  ///< Its compression is not kAuto.
  bool header = false;
  bool single = false;       ///< All rows go to one file, in order.
  bool partitioned = false;  ///< The last column is not data, but the row's partition, as text.
  uint64_t max_file_bytes = uint64_t{16} << 20;
  std::string folder;
  std::string stem;
  std::string suffix;
  /// If set, a file's key there is its path.
  std::optional<ExternalLocation> external;
  /// Otherwise its key is this and a random id, and it has no name until Cloud Services give it one.
  std::string key_prefix;
  FIRN_FIELDS(format, header, single, partitioned, max_file_bytes, folder, stem, suffix, external, key_prefix)
};

}  // namespace firn
