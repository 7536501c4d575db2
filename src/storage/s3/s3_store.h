#pragma once

#include <memory>
#include <string>

#include "storage/object_store.h"
#include "storage/s3/bucket.h"

namespace firn {

/// The objects of a bucket whose keys start with `prefix`, which is empty or ends with '/'. Throws
/// errors::kIo if they cannot be listed.
std::unique_ptr<ObjectStore> OpenS3Store(const BucketOptions& bucket, std::string prefix);

/// Sends no request yet, and never uses the server's own credentials.
std::unique_ptr<ObjectStore> OpenExternalStore(const ExternalLocation& location);

}  // namespace firn
