#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "data/file_format.h"
#include "storage/object_store.h"

namespace arrow::io {
class InputStream;
class RandomAccessFile;
}  // namespace arrow::io
namespace arrow::util {
class Codec;
}

/// A staged file's bytes, as they are stored or decompressed. The store's errors pass through.
namespace firn {

/// ReadAt is safe to call from any thread. The arguments must outlive the result.
std::shared_ptr<arrow::io::RandomAccessFile> OpenStoredBytes(ObjectStore& store, const StagedFile& file);

/// The compression that the first bytes show; kNone if they show none. An archive that COPY does not read,
/// such as a zip file, is a BadFile.
FileCompression DetectCompression(ObjectStore& store, const StagedFile& file);

/// Requires: a compression of whole files.
std::unique_ptr<arrow::util::Codec> MakeCodec(FileCompression compression);

/// A file's decompressed bytes from start to end.
class DecompressedInput {
 public:
  DecompressedInput(ObjectStore& store, const StagedFile& file, FileCompression compression);
  ~DecompressedInput();

  /// Fills `buffer`, unless the file ends first, and returns how many bytes it wrote. Damaged or truncated
  /// data is a BadFile.
  size_t Read(std::span<char> buffer);

 private:
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
};

}  // namespace firn
