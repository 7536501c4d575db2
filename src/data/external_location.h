#pragma once

#include <string>

#include "base/fields.h"

namespace firn {

/// All empty for a bucket that anyone may use.
struct BucketCredentials {
  std::string key_id;
  std::string secret_key;
  std::string token;
  FIRN_FIELDS(key_id, secret_key, token)
};

/// A folder of a bucket that is not Firn's own. It holds secrets: never print it.
struct ExternalLocation {
  std::string endpoint;  ///< http://HOST:PORT or https://HOST:PORT
  std::string region;
  std::string bucket;
  std::string prefix;  ///< Empty, or ending with a slash.
  BucketCredentials credentials;
  FIRN_FIELDS(endpoint, region, bucket, prefix, credentials)
};

}  // namespace firn
