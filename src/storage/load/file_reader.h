#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "data/file_request.h"
#include "data/value_text.h"
#include "data/vector.h"
#include "storage/object_store.h"

/// What FileScan asks of a file type, and what the readers share.
namespace firn {

/// A fault of a whole file, which ON_ERROR may pass over. Any other Error ends the statement.
class BadFile : public Error {
 public:
  explicit BadFile(std::string detail) : Error({100076, "22000"}, std::move(detail)) {}
};

struct FileJob {
  ObjectStore& store;
  const FileRequest& request;
  const StagedFile& file;
  const TextParameters& parameters;
  size_t piece_bytes;
};

LoadFault FaultOf(const Error& error, std::string hint = {});

/// Which of some consecutive rows cannot be loaded, and why the first of them cannot.
class BadRows {
 public:
  explicit BadRows(size_t rows) : rows_(rows), first_row_(rows) {}

  /// Calls `describe` only if no row up to this one is marked yet. `field` is the request's, if one is at
  /// fault.
  void Mark(size_t row, std::optional<size_t> field, FunctionRef<LoadFault()> describe);

  bool empty() const { return marks_.empty(); }
  /// These require: not empty.
  std::vector<uint32_t> GoodRows() const;
  size_t first_row() const { return first_row_; }
  std::optional<size_t> first_field() const { return first_field_; }
  LoadFault& first_fault() { return first_fault_; }

 private:
  size_t rows_;
  std::vector<uint8_t> marks_;
  size_t first_row_;
  std::optional<size_t> first_field_;
  LoadFault first_fault_;
};

/// Consecutive rows of a file, bad ones included.
struct ParsedRows {
  /// Fills in the request's metadata columns, and makes the others NULL. `first_row` counts from 1.
  ParsedRows(const FileJob& job, uint64_t first_row, size_t rows);

  /// Marks the NULLs that a field forbids, and says which row and column the first fault is in.
  void Finish(const FileRequest& request);

  uint64_t first_row;
  Batch batch;
  BadRows bad;
};

/// A part of a file that can be read while others are.
class FilePiece {
 public:
  virtual ~FilePiece() = default;
  /// Up to kBatchRows rows; none at the end.
  virtual std::optional<ParsedRows> Next() = 0;
};

/// For one thread at a time. It must outlive its pieces.
class FileReader {
 public:
  virtual ~FileReader() = default;
  /// Null at the end.
  virtual std::unique_ptr<FilePiece> NextPiece() = 0;
};

std::unique_ptr<FileReader> OpenCsvFile(const FileJob& job);
std::unique_ptr<FileReader> OpenParquetFile(const FileJob& job);

/// Which of a file's column `names` a FieldSource::kName reads. More than one is a BadFile.
std::optional<size_t> FindNamedColumn(std::span<const std::string> names, const FileField& field,
                                      const CopyOptions& options);

}  // namespace firn
