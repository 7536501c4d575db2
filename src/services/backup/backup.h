#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "services/deployment.h"

namespace firn {

struct BackupPlace {
  /// A folder, or s3://BUCKET/PREFIX.
  std::string location;
  /// Empty for that of the deployment's own bucket.
  std::string s3_endpoint;
};

struct BackupSize {
  size_t objects = 0;
  uint64_t bytes = 0;
};

/// Copies a deployment, with its history and stages, to an empty place. Servers may be running. Tables are
/// copied as of one commit; staged files are copied just before it.
BackupSize BackUp(const DeploymentOptions& source, const BackupPlace& place);

/// Fills empty stores from a backup. Throws errors::kCorrupt if that is damaged, and errors::kConfiguration
/// if it is of a newer format or the stores are not empty. A failure leaves them as they were.
BackupSize Restore(const BackupPlace& place, const DeploymentOptions& target);

}  // namespace firn
