#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace firn {

/// What PUT or GET allows and asks its client to do. The statement itself moves nothing.
struct FileTransfer {
  bool upload = true;
  uint64_t stage = 0;  ///< As for StageFiles.
  std::string folder;  ///< Within the stage: empty, or ending with a slash.
  std::string local_path;
  uint64_t parallel = 4;

  // PUT.
  bool auto_compress = true;
  std::string source_compression = "auto_detect";
  bool overwrite = false;

  // GET.
  std::vector<std::string> names;  ///< Within `folder`.
};

}  // namespace firn
