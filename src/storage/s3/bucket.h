#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/external_location.h"
#include "storage/object_store.h"

namespace firn {

struct BucketOptions {
  std::string name;
  std::string endpoint;  ///< Empty for Amazon's own.
  int64_t timeout_seconds = 0;
  /// For a bucket that a user names. These then stand in for the AWS variables, and no redirect is followed.
  std::optional<BucketCredentials> credentials;
  std::string region;
};

/// S3's requests on one bucket, each retried with backoff. Credentials, the region and the number of attempts
/// come from the AWS variables. Safe to call from any thread. A fault is errors::kIo, and names the object.
class Bucket {
 public:
  explicit Bucket(const BucketOptions& options);
  ~Bucket();

  /// s3://BUCKET/KEY
  std::string UrlOf(const std::string& key) const;

  /// The whole object, or as much of a range as it has. Requires: `range` is not empty.
  std::string Get(const std::string& key, std::optional<ByteRange> range) const;
  std::optional<ObjectInfo> Head(const std::string& key) const;
  /// The first `limit` objects or more, in order of key.
  std::vector<ObjectInfo> List(const std::string& prefix, size_t limit) const;
  std::string PresignGet(const std::string& key, int64_t seconds) const;

  /// Without `replace`, false if another write made the object first.
  bool Put(const std::string& key, std::string_view bytes, bool replace) const;
  void Delete(const std::string& key) const;

  struct Multipart {
    std::string key;
    std::string id;
    std::string write_id;
  };
  Multipart StartMultipart(const std::string& key) const;
  /// Parts count from 0. Returns the part's tag.
  std::string PutPart(const Multipart& upload, size_t index, std::string_view bytes) const;
  void Complete(const Multipart& upload, std::span<const std::string> tags) const;
  void Abort(const Multipart& upload) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
