#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <span>
#include <string>
#include <vector>

#include "cli/driver_client.h"

namespace firn {

/// Gives the chunks of a result in order, while it downloads the next few, each on a thread of its own.
class ChunkFetcher {
 public:
  /// The arguments must outlive this.
  ChunkFetcher(const DriverClient& client, std::span<const RemoteChunk> chunks);

  bool done() const { return downloads_.empty(); }
  /// Requires: not done().
  std::vector<TextRow> Next();

 private:
  struct Download {
    std::future<std::string> text;
    size_t bytes = 0;
  };

  void StartDownloads();

  const DriverClient& client_;
  std::span<const RemoteChunk> unstarted_;
  std::deque<Download> downloads_;
  size_t bytes_ahead_ = 0;
};

}  // namespace firn
