#include "storage/s3/bucket.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <mutex>

#include "base/ascii.h"
#include "base/clock.h"
#include "base/error_codes.h"
#include "base/uuid.h"

namespace firn {
namespace {

namespace model = Aws::S3::Model;
using Status = Aws::Http::HttpResponseCode;

constexpr int kDefaultAttempts = 6;
constexpr long kBackoffScaleMillis = 50;
constexpr long kLongestBackoffMillis = 5000;
constexpr unsigned kMaxConnections = 128;
constexpr size_t kKeysPerPage = 1000;
/// Metadata by which a write recognizes its own object, when a reply was lost and the retry is refused.
constexpr const char* kWriteId = "firn-write";

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Keeps the SDK started while any bucket is open.
class SdkUse {
 public:
  SdkUse() {
    const std::scoped_lock lock(mutex);
    if (users++ == 0) Aws::InitAPI({});
  }
  SdkUse(const SdkUse&) = delete;
  SdkUse& operator=(const SdkUse&) = delete;
  ~SdkUse() {
    const std::scoped_lock lock(mutex);
    if (--users == 0) Aws::ShutdownAPI({});
  }

 private:
  static inline std::mutex mutex;
  static inline int users = 0;
};

class Backoff final : public Aws::Client::DefaultRetryStrategy {
 public:
  using Failure = Aws::Client::AWSError<Aws::Client::CoreErrors>;

  explicit Backoff(int attempts) : DefaultRetryStrategy(attempts - 1, kBackoffScaleMillis) {}

  bool ShouldRetry(const Failure& failure, long retries) const override {
    // S3 asks for a retry with this when two conditional writes meet.
    const bool raced = failure.GetExceptionName() == "ConditionalRequestConflict";
    return retries < GetMaxAttempts() - 1 && (raced || failure.ShouldRetry());
  }

  long CalculateDelayBeforeNextRetry(const Failure& /*failure*/, long retries) const override {
    const long ceiling = std::min(kBackoffScaleMillis << std::min(retries + 1, 16L), kLongestBackoffMillis);
    return (ceiling / 2) + static_cast<long>(Uuid::Random().low % (ceiling / 2));
  }
};

class LocalCredentials final : public Aws::Auth::AWSCredentialsProviderChain {
 public:
  LocalCredentials() {
    AddProvider(std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>());
    AddProvider(std::make_shared<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>());
  }
};

bool MetadataServiceIsAllowed() { return EqualsIgnoringCase(Variable("AWS_EC2_METADATA_DISABLED"), "false"); }

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> FindCredentials(const BucketOptions& options) {
  if (const std::optional<BucketCredentials>& given = options.credentials) {
    return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(given->key_id, given->secret_key,
                                                                     given->token);
  }
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider;
  if (MetadataServiceIsAllowed()) {
    provider = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
  } else {
    provider = std::make_shared<LocalCredentials>();
  }
  if (provider->GetAWSCredentials().IsEmpty()) {
    throw Error(
        errors::kConfiguration,
        "S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. To use "
        "the role of this machine or container, set AWS_EC2_METADATA_DISABLED=false.");
  }
  return provider;
}

Aws::S3::S3ClientConfiguration Configure(const BucketOptions& options) {
  Aws::S3::S3ClientConfiguration config(Aws::Client::ClientConfigurationInitValues{
      .shouldDisableIMDS = options.credentials || !MetadataServiceIsAllowed()});
  if (options.credentials) {
    config.region = options.region;
    config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  }
  if (!options.endpoint.empty()) {
    config.endpointOverride = options.endpoint;
    config.useVirtualAddressing = false;
    if (options.endpoint.starts_with("http://")) config.scheme = Aws::Http::Scheme::HTTP;
  }
  int attempts = kDefaultAttempts;
  const std::string_view given = Variable("AWS_MAX_ATTEMPTS");
  std::from_chars(given.data(), given.data() + given.size(), attempts);
  config.retryStrategy = std::make_shared<Backoff>(std::max(attempts, 1));
  config.connectTimeoutMs = config.requestTimeoutMs = options.timeout_seconds * 1000;
  config.maxConnections = kMaxConnections;
  config.caFile = Variable("AWS_CA_BUNDLE");
  config.disableExpectHeader = true;
  // Many stores that speak S3 lack the newer checksums. TLS, or else the signature, covers each body.
  config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return config;
}

/// A request's body, which borrows its bytes.
class Body final : public Aws::IOStream {
 public:
  explicit Body(std::string_view bytes)
      : Aws::IOStream(nullptr),
        buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()) {
    rdbuf(&buffer_);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

template <class Outcome>
bool Failed(const Outcome& outcome, Status status) {
  return !outcome.IsSuccess() && outcome.GetError().GetResponseCode() == status;
}

std::string Unquoted(std::string tag) {
  std::erase(tag, '"');
  return tag;
}

std::string Describe(const Aws::S3::S3Error& error) {
  std::string_view message = error.GetMessage();
  if (message.ends_with('.')) message.remove_suffix(1);
  const int status = static_cast<int>(error.GetResponseCode());
  if (status < 300) return fmt::format("the store did not answer in full ({})", message);
  const std::string& name = error.GetExceptionName();
  return fmt::format("the store answered {}{}{} ({})", status, name.empty() ? "" : " ", name, message);
}

}  // namespace

struct Bucket::State {
  explicit State(const BucketOptions& options)
      : name(options.name), client(FindCredentials(options), nullptr, Configure(options)) {}

  template <class Request>
  Request About(const std::string& key) const {
    Request request;
    request.SetBucket(name);
    request.SetKey(key);
    return request;
  }

  template <class Outcome>
  void Check(const Outcome& outcome, std::string_view verb, const std::string& key) const {
    if (outcome.IsSuccess()) return;
    throw Error(errors::kIo,
                fmt::format("Cannot {} 's3://{}/{}': {}.", verb, name, key, Describe(outcome.GetError())));
  }

  bool WasWrittenBy(const std::string& key, const std::string& write_id) const {
    const auto outcome = client.HeadObject(About<model::HeadObjectRequest>(key));
    if (Failed(outcome, Status::NOT_FOUND)) return false;
    Check(outcome, "write", key);
    const auto& metadata = outcome.GetResult().GetMetadata();
    const auto found = metadata.find(kWriteId);
    return found != metadata.end() && found->second == write_id;
  }

  SdkUse sdk;
  const std::string name;
  Aws::S3::S3Client client;
};

Bucket::Bucket(const BucketOptions& options) : state_(std::make_unique<State>(options)) {}
Bucket::~Bucket() = default;

std::string Bucket::UrlOf(const std::string& key) const {
  return fmt::format("s3://{}/{}", state_->name, key);
}

std::string Bucket::Get(const std::string& key, std::optional<ByteRange> range) const {
  auto request = state_->About<model::GetObjectRequest>(key);
  if (range) request.SetRange(fmt::format("bytes={}-{}", range->offset, range->offset + range->length - 1));
  const auto outcome = state_->client.GetObject(request);
  if (Failed(outcome, Status::REQUESTED_RANGE_NOT_SATISFIABLE)) return "";
  if (!outcome.IsSuccess() && outcome.GetError().GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY) {
    throw Error(errors::kIo, fmt::format("Object '{}' does not exist.", UrlOf(key)));
  }
  state_->Check(outcome, "read", key);
  const model::GetObjectResult& result = outcome.GetResult();
  if (range && !result.GetContentRange().starts_with(fmt::format("bytes {}-", range->offset))) {
    if (result.GetContentLength() == 0) return "";
    throw Error(errors::kIo, fmt::format("Cannot read '{}': the store ignored a byte range.", UrlOf(key)));
  }
  std::string bytes(result.GetContentLength(), '\0');
  if (result.GetBody().read(bytes.data(), std::ssize(bytes)).gcount() != std::ssize(bytes)) {
    throw Error(errors::kIo, fmt::format("Cannot read '{}': the store's reply was cut short.", UrlOf(key)));
  }
  return bytes;
}

std::optional<ObjectInfo> Bucket::Head(const std::string& key) const {
  const auto outcome = state_->client.HeadObject(state_->About<model::HeadObjectRequest>(key));
  if (Failed(outcome, Status::NOT_FOUND)) return std::nullopt;
  state_->Check(outcome, "look up", key);
  return ObjectInfo{key, static_cast<uint64_t>(outcome.GetResult().GetContentLength()),
                    outcome.GetResult().GetLastModified().Millis() * kNanosPerMilli,
                    Unquoted(outcome.GetResult().GetETag())};
}

std::vector<ObjectInfo> Bucket::List(const std::string& prefix, size_t limit) const {
  model::ListObjectsV2Request request;
  request.SetBucket(state_->name);
  request.SetPrefix(prefix);
  request.SetMaxKeys(static_cast<int>(std::min(limit, kKeysPerPage)));
  // XML cannot carry every key as it is.
  request.SetEncodingType(model::EncodingType::url);
  std::vector<ObjectInfo> objects;
  while (true) {
    const auto outcome = state_->client.ListObjectsV2(request);
    state_->Check(outcome, "list", prefix);
    const model::ListObjectsV2Result& page = outcome.GetResult();
    const bool encoded = page.GetEncodingType() == model::EncodingType::url;
    for (const model::Object& object : page.GetContents()) {
      objects.push_back(
          {encoded ? Aws::Utils::StringUtils::URLDecode(object.GetKey().c_str()) : object.GetKey(),
           static_cast<uint64_t>(object.GetSize()), object.GetLastModified().Millis() * kNanosPerMilli,
           Unquoted(object.GetETag())});
    }
    if (!page.GetIsTruncated() || objects.size() >= limit) break;
    request.SetContinuationToken(page.GetNextContinuationToken());
  }
  std::ranges::sort(objects, {}, &ObjectInfo::key);
  return objects;
}

std::string Bucket::PresignGet(const std::string& key, int64_t seconds) const {
  std::string url =
      state_->client.GeneratePresignedUrl(state_->name, key, Aws::Http::HttpMethod::HTTP_GET, seconds);
  if (url.empty()) throw Error(errors::kIo, fmt::format("Cannot sign a URL for '{}'.", UrlOf(key)));
  return url;
}

bool Bucket::Put(const std::string& key, std::string_view bytes, bool replace) const {
  auto request = state_->About<model::PutObjectRequest>(key);
  request.SetBody(std::make_shared<Body>(bytes));
  const std::string write_id = Uuid::Random().ToString();
  if (!replace) {
    request.SetIfNoneMatch("*");
    request.AddMetadata(kWriteId, write_id);
  }
  const auto outcome = state_->client.PutObject(request);
  if (!replace && Failed(outcome, Status::PRECONDITION_FAILED)) return state_->WasWrittenBy(key, write_id);
  state_->Check(outcome, "write", key);
  return true;
}

void Bucket::Delete(const std::string& key) const {
  state_->Check(state_->client.DeleteObject(state_->About<model::DeleteObjectRequest>(key)), "delete", key);
}

Bucket::Multipart Bucket::StartMultipart(const std::string& key) const {
  auto request = state_->About<model::CreateMultipartUploadRequest>(key);
  const std::string write_id = Uuid::Random().ToString();
  request.AddMetadata(kWriteId, write_id);
  const auto outcome = state_->client.CreateMultipartUpload(request);
  state_->Check(outcome, "write", key);
  return {key, outcome.GetResult().GetUploadId(), write_id};
}

std::string Bucket::PutPart(const Multipart& upload, size_t index, std::string_view bytes) const {
  auto request = state_->About<model::UploadPartRequest>(upload.key);
  request.SetUploadId(upload.id);
  request.SetPartNumber(static_cast<int>(index + 1));
  request.SetBody(std::make_shared<Body>(bytes));
  const auto outcome = state_->client.UploadPart(request);
  state_->Check(outcome, "write", upload.key);
  return outcome.GetResult().GetETag();
}

void Bucket::Complete(const Multipart& upload, std::span<const std::string> tags) const {
  model::CompletedMultipartUpload parts;
  int number = 0;
  for (const std::string& tag : tags)
    parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(tag));
  auto request = state_->About<model::CompleteMultipartUploadRequest>(upload.key);
  request.SetUploadId(upload.id);
  request.SetMultipartUpload(std::move(parts));
  const auto outcome = state_->client.CompleteMultipartUpload(request);
  if (Failed(outcome, Status::NOT_FOUND) && state_->WasWrittenBy(upload.key, upload.write_id)) return;
  state_->Check(outcome, "write", upload.key);
}

void Bucket::Abort(const Multipart& upload) const {
  auto request = state_->About<model::AbortMultipartUploadRequest>(upload.key);
  request.SetUploadId(upload.id);
  state_->Check(state_->client.AbortMultipartUpload(request), "abandon the upload of", upload.key);
}

}  // namespace firn
