#include "storage/s3/s3_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "base/thread_pool.h"

namespace firn {
namespace {

constexpr size_t kConcurrentRequests = 16;
constexpr int64_t kExternalTimeoutSeconds = 10;
constexpr size_t kPartBytes = size_t{8} << 20;
/// Reading this many unwanted bytes costs less than another request.
constexpr uint64_t kLargestGap = uint64_t{256} << 10;
/// Beyond this, two requests at once are faster than one.
constexpr uint64_t kLargestJoinedRead = uint64_t{8} << 20;

/// One request, and the wanted ranges that it covers.
struct JoinedRead {
  ByteRange range;
  std::vector<size_t> members;
};

uint64_t EndOf(ByteRange range) { return range.offset + range.length; }

std::vector<JoinedRead> JoinNeighbors(std::span<const ByteRange> ranges) {
  std::vector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return ranges[index].offset; });
  std::vector<JoinedRead> reads;
  for (const size_t index : order) {
    const ByteRange next = ranges[index];
    if (reads.empty() || next.offset > EndOf(reads.back().range) + kLargestGap ||
        EndOf(next) - reads.back().range.offset > kLargestJoinedRead) {
      reads.push_back({next, {}});
    }
    JoinedRead& read = reads.back();
    read.range.length = std::max(read.range.length, EndOf(next) - read.range.offset);
    read.members.push_back(index);
  }
  return reads;
}

/// One request for a small object, and a multipart upload for a larger one.
class S3Upload final : public Upload {
 public:
  S3Upload(const Bucket& bucket, ThreadPool& requests, std::string key)
      : bucket_(bucket), requests_(requests), key_(std::move(key)) {}
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;
  ~S3Upload() override {
    try {
      if (multipart_) bucket_.Abort(*multipart_);
    } catch (const Error& error) {
      Log(LogLevel::kWarning, error.what());
    }
  }

  void Append(std::string_view bytes) override {
    FIRN_CHECK(std::exchange(usable_, false));
    while (pending_.size() + bytes.size() >= kPartBytes) {
      if (pending_.empty()) {
        const size_t whole_parts = bytes.size() / kPartBytes * kPartBytes;
        SendParts(bytes.substr(0, whole_parts));
        bytes.remove_prefix(whole_parts);
      } else {
        const size_t missing = kPartBytes - pending_.size();
        SendParts(pending_.append(bytes.substr(0, missing)));
        pending_.clear();
        bytes.remove_prefix(missing);
      }
    }
    pending_.append(bytes);
    usable_ = true;
  }

  void Finish() override {
    FIRN_CHECK(std::exchange(usable_, false));
    if (!multipart_) {
      bucket_.Put(key_, pending_, /*replace=*/true);
      return;
    }
    SendParts(pending_);
    bucket_.Complete(*multipart_, tags_);
    multipart_.reset();
  }

 private:
  void SendParts(std::string_view bytes) {
    if (!multipart_) multipart_ = bucket_.StartMultipart(key_);
    const size_t first = tags_.size();
    const size_t count = (bytes.size() + kPartBytes - 1) / kPartBytes;
    tags_.resize(first + count);
    requests_.ParallelFor(count, [&](size_t part, size_t) {
      tags_[first + part] =
          bucket_.PutPart(*multipart_, first + part, bytes.substr(part * kPartBytes, kPartBytes));
    });
  }

  const Bucket& bucket_;
  ThreadPool& requests_;
  const std::string key_;
  std::string pending_;
  std::optional<Bucket::Multipart> multipart_;
  std::vector<std::string> tags_;
  bool usable_ = true;
};

class S3Store final : public ObjectStore {
 public:
  S3Store(const BucketOptions& bucket, std::string prefix) : bucket_(bucket), prefix_(std::move(prefix)) {}

  /// Only a listing says why it was refused, and tells a missing bucket from a missing object.
  void Probe() const { bucket_.List(prefix_, 1); }

  std::vector<std::string> ReadRanges(std::string_view key, std::span<const ByteRange> ranges) override {
    const std::string full_key = Full(key);
    for (const ByteRange& range : ranges) {
      if (range.offset > INT64_MAX || range.length > INT64_MAX - range.offset)
        throw CutShort(full_key, UINT64_MAX);
    }
    const std::vector<JoinedRead> reads = JoinNeighbors(ranges);
    std::vector<std::string> parts(ranges.size());
    requests_.ParallelFor(reads.size(), [&](size_t index, size_t) {
      const JoinedRead& read = reads[index];
      std::string bytes = ReadExactly(full_key, read.range);
      if (read.members.size() == 1) {
        parts[read.members.front()] = std::move(bytes);
        return;
      }
      for (const size_t member : read.members) {
        parts[member] = bytes.substr(ranges[member].offset - read.range.offset, ranges[member].length);
      }
    });
    return parts;
  }

  std::string ReadAll(std::string_view key) override { return bucket_.Get(Full(key), std::nullopt); }

  void Put(std::string_view key, std::string_view bytes) override {
    S3Upload upload(bucket_, requests_, Full(key));
    upload.Append(bytes);
    upload.Finish();
  }

  std::unique_ptr<Upload> StartUpload(std::string_view key) override {
    return std::make_unique<S3Upload>(bucket_, requests_, Full(key));
  }

  bool CreateIfAbsent(std::string_view key, std::string_view bytes) override {
    return bucket_.Put(Full(key), bytes, /*replace=*/false);
  }

  std::optional<ObjectInfo> Head(std::string_view key) override {
    std::optional<ObjectInfo> object = bucket_.Head(Full(key));
    if (object) object->key = key;
    return object;
  }

  std::vector<ObjectInfo> List(std::string_view prefix) override {
    if (prefix.contains('/')) CheckObjectKey(prefix.substr(0, prefix.rfind('/')));
    std::vector<ObjectInfo> objects = bucket_.List(prefix_ + std::string(prefix), SIZE_MAX);
    // Consoles show an empty folder by making such an object.
    std::erase_if(objects, [](const ObjectInfo& object) { return object.key.ends_with('/'); });
    for (ObjectInfo& object : objects) object.key.erase(0, prefix_.size());
    return objects;
  }

  void Delete(std::string_view key) override { bucket_.Delete(Full(key)); }

  std::optional<std::string> PresignGet(std::string_view key, int64_t seconds) override {
    return bucket_.PresignGet(Full(key), seconds);
  }

 private:
  std::string Full(std::string_view key) const {
    CheckObjectKey(key);
    return prefix_ + std::string(key);
  }

  Error CutShort(const std::string& full_key, uint64_t needed) const {
    return {errors::kCorrupt,
            fmt::format("Object '{}' is cut short: {} bytes are needed.", bucket_.UrlOf(full_key), needed)};
  }

  std::string ReadExactly(const std::string& full_key, ByteRange range) const {
    if (range.length == 0) {
      // HTTP has no empty range.
      const std::optional<ObjectInfo> object = bucket_.Head(full_key);
      if (!object)
        throw Error(errors::kIo, fmt::format("Object '{}' does not exist.", bucket_.UrlOf(full_key)));
      if (object->size < range.offset) throw CutShort(full_key, range.offset);
      return "";
    }
    std::string bytes = bucket_.Get(full_key, range);
    if (bytes.size() != range.length) throw CutShort(full_key, EndOf(range));
    return bytes;
  }

  const Bucket bucket_;
  const std::string prefix_;
  ThreadPool requests_{kConcurrentRequests};
};

}  // namespace

std::unique_ptr<ObjectStore> OpenS3Store(const BucketOptions& bucket, std::string prefix) {
  auto store = std::make_unique<S3Store>(bucket, std::move(prefix));
  store->Probe();
  return store;
}

std::unique_ptr<ObjectStore> OpenExternalStore(const ExternalLocation& location) {
  return std::make_unique<S3Store>(BucketOptions{location.bucket, location.endpoint, kExternalTimeoutSeconds,
                                                 location.credentials, location.region},
                                   location.prefix);
}

}  // namespace firn
