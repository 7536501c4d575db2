#include "storage/open_store.h"

#include <algorithm>

#include "base/error_codes.h"
#include "storage/object_store.h"
#include "storage/s3/s3_store.h"

namespace firn {
namespace {

constexpr std::string_view kS3Scheme = "s3://";

bool IsBucketName(std::string_view name) {
  return name.size() >= 3 && std::ranges::all_of(name, [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.';
         });
}

void CheckEndpoint(std::string_view flag, const std::string& endpoint) {
  const bool is_http = endpoint.starts_with("http://") || endpoint.starts_with("https://");
  if (is_http && endpoint.find_first_of("@?# ") == std::string::npos) return;
  throw Error(errors::kConfiguration, std::string(flag) + " must be http://HOST:PORT or https://HOST:PORT.");
}

}  // namespace

// These errors do not repeat the URL, which may hold a password.
std::unique_ptr<ObjectStore> OpenObjectStore(const StorageOptions& options, const std::string& data_folder,
                                             FileSystem& files) {
  const std::string& endpoint = options.s3_endpoint;
  for (const std::string& allowed : options.stage_endpoints) CheckEndpoint("--stage-endpoint", allowed);
  if (options.url.empty()) {
    if (!endpoint.empty()) throw Error(errors::kConfiguration, "--s3-endpoint needs --storage.");
    return OpenLocalStore(data_folder + "/objects", files);
  }
  if (!endpoint.empty()) CheckEndpoint("--s3-endpoint", endpoint);
  std::string_view path = options.url;
  path.remove_prefix(path.starts_with(kS3Scheme) ? kS3Scheme.size() : path.size());
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view bucket = path.substr(0, path.find('/'));
  if (!IsBucketName(bucket)) throw Error(errors::kConfiguration, "--storage must be s3://BUCKET/PREFIX.");
  std::string prefix;
  if (bucket.size() < path.size()) {
    prefix = path.substr(bucket.size() + 1);
    CheckObjectKey(prefix);
    prefix += '/';
  }
  return OpenS3Store({std::string(bucket), endpoint, options.s3_timeout_seconds}, std::move(prefix));
}

}  // namespace firn
