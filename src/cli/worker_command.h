#pragma once

#include <string>

#include "services/warehouses/worker_node.h"

namespace firn {

struct JoinOptions {
  std::string url;
  std::string account;
  std::string warehouse;
  /// Each worker takes a cache folder of its own within this.
  std::string data_folder;
  /// The host by which others reach this worker; by default the address that the server sees it call from.
  std::string advertised_host;
  /// Without its storage, which the server names. An S3 endpoint replaces the server's, and an empty host
  /// stands for the advertised one.
  WorkerSetup setup;
};

/// `firn worker --join`: works until SIGTERM or SIGINT ends the process. Waits for a server that is not up
/// yet, but throws if it is refused.
[[noreturn]] void RunJoinedWorker(const JoinOptions& options);

}  // namespace firn
