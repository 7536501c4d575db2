#include "storage/load/staged_input.h"

#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include <algorithm>

#include "data/utf8.h"
#include "storage/load/file_reader.h"

namespace firn {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kFetchBytes = int64_t{4} << 20;

class StoredBytes final : public arrow::io::RandomAccessFile {
 public:
  StoredBytes(ObjectStore& store, const StagedFile& file) : store_(store), file_(file) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return static_cast<int64_t>(file_.bytes); }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<int64_t> Read(int64_t length, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, ReadAt(position_, length, out));
    position_ += count;
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position_, length));
    position_ += bytes->size();
    return bytes;
  }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t length, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, ReadAt(position, length));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t length) override {
    if (position < 0 || length < 0) return arrow::Status::Invalid("a negative offset or length");
    const uint64_t start = std::min<uint64_t>(position, file_.bytes);
    const uint64_t count = std::min<uint64_t>(length, file_.bytes - start);
    return arrow::Buffer::FromString(count == 0 ? std::string() : store_.Read(file_.key, {start, count}));
  }

 private:
  ObjectStore& store_;
  const StagedFile& file_;
  int64_t position_ = 0;
};

template <class T>
T Checked(arrow::Result<T> result) {
  if (!result.ok()) {
    throw BadFile("Invalid data encountered during decompression: " + result.status().message() +
                  ". The file is damaged, or COMPRESSION does not describe it");
  }
  return result.MoveValueUnsafe();
}

}  // namespace

std::unique_ptr<arrow::util::Codec> MakeCodec(FileCompression compression) {
  using arrow::util::Codec;
  switch (compression) {
    case FileCompression::kBzip2:
      return Checked(Codec::Create(arrow::Compression::BZ2));
    case FileCompression::kZstd:
      return Checked(Codec::Create(arrow::Compression::ZSTD));
    case FileCompression::kBrotli:
      return Checked(Codec::Create(arrow::Compression::BROTLI));
    default:
      arrow::util::GZipCodecOptions options;
      if (compression == FileCompression::kRawDeflate) options.gzip_format = arrow::util::GZipFormat::DEFLATE;
      if (compression == FileCompression::kDeflate) options.gzip_format = arrow::util::GZipFormat::ZLIB;
      return Checked(Codec::Create(arrow::Compression::GZIP, options));
  }
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenStoredBytes(ObjectStore& store, const StagedFile& file) {
  return std::make_shared<StoredBytes>(store, file);
}

FileCompression DetectCompression(ObjectStore& store, const StagedFile& file) {
  if (file.bytes < 8) return FileCompression::kNone;
  const std::string head = store.Read(file.key, {0, 8});
  if (head.starts_with("\x1F\x8B")) return FileCompression::kGzip;
  if (head.starts_with("\x28\xB5\x2F\xFD")) return FileCompression::kZstd;
  if (head.starts_with("BZh") && (head.ends_with("1AY&") || head.ends_with("\x17rE8"))) {
    return FileCompression::kBzip2;
  }
  if (head.starts_with("x\x9C") || head.starts_with("x\x01") ||
      (head.starts_with("x\xDA") && !IsContinuationByte(head[2]))) {
    return FileCompression::kDeflate;
  }
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xFD\x37zXZ\0"sv)) {
    throw BadFile(
        "The file is a zip or xz archive, or a spreadsheet; stage it as text, or as gzip, bzip2 or zstd");
  }
  return FileCompression::kNone;
}

DecompressedInput::DecompressedInput(ObjectStore& store, const StagedFile& file, FileCompression compression)
    : stream_(OpenStoredBytes(store, file)) {
  if (compression == FileCompression::kAuto) compression = DetectCompression(store, file);
  if (compression == FileCompression::kNone) return;
  codec_ = MakeCodec(compression);
  const int64_t fetch_bytes = std::min<int64_t>(kFetchBytes, static_cast<int64_t>(file.bytes) + 1);
  stream_ =
      Checked(arrow::io::BufferedInputStream::Create(fetch_bytes, arrow::default_memory_pool(), stream_));
  stream_ = Checked(arrow::io::CompressedInputStream::Make(codec_.get(), stream_));
}

DecompressedInput::~DecompressedInput() = default;

size_t DecompressedInput::Read(std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const int64_t wanted = std::min<int64_t>(kFetchBytes, static_cast<int64_t>(buffer.size() - filled));
    const int64_t count = Checked(stream_->Read(wanted, buffer.data() + filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

}  // namespace firn
