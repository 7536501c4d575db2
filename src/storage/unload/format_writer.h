#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <memory>
#include <span>

#include "data/unload_request.h"
#include "data/value_text.h"
#include "storage/md5.h"
#include "storage/object_store.h"
#include "storage/partition_writer.h"

/// What Unloader asks of a file type.
namespace firn {

/// Where a file's bytes go. They wait here until Send, so that a store's errors never pass through Arrow, and
/// what a writer adds as it is destroyed goes nowhere.
class FileSink final : public arrow::io::OutputStream {
 public:
  explicit FileSink(std::unique_ptr<Upload> upload) : upload_(std::move(upload)) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, int64_t count) override {
    pending_.append(static_cast<const char*>(data), count);
    size_ += count;
    return {};
  }
  arrow::Result<int64_t> Tell() const override { return size_; }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

  uint64_t size() const { return size_; }
  void Send() {
    md5_.Add(pending_);
    upload_->Append(pending_);
    pending_.clear();
  }
  /// Publishes the file, and returns its MD5.
  std::string Finish() {
    Send();
    upload_->Finish();
    return md5_.Hex();
  }

 private:
  std::unique_ptr<Upload> upload_;
  std::string pending_;
  uint64_t size_ = 0;
  Md5 md5_;
};

struct UnloadJob {
  const UnloadRequest& request;
  std::span<const PartitionColumn> columns;
  const TextParameters& parameters;
  std::shared_ptr<FileSink> sink;
};

/// Writes one file.
class FormatWriter {
 public:
  virtual ~FormatWriter() = default;
  /// Returns how many of the first rows it took: fewer than all if the file is full, but never none of a
  /// file's first batch.
  virtual size_t Append(const Batch& rows) = 0;
  /// Returns the size of the rows before compression.
  virtual uint64_t Finish() = 0;
};

/// CSV or JSON.
std::unique_ptr<FormatWriter> OpenTextWriter(const UnloadJob& job);
std::unique_ptr<FormatWriter> OpenParquetWriter(const UnloadJob& job);

}  // namespace firn
