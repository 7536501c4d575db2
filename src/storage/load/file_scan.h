#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/function_ref.h"
#include "data/file_reports.h"
#include "data/file_request.h"
#include "data/value_text.h"
#include "data/vector.h"
#include "storage/object_store.h"

namespace firn {

/// Reads staged files on any number of threads, a piece at a time: a run of records, or a Parquet row
/// group. A thread keeps to one file while others are unopened, and then joins those still being read. Memory
/// is about one piece for each thread.
///
/// Under OnError::kAbortStatement a bad row or file is an Error that names its place. Under any other setting
/// bad rows are left out and reported, and what to do about their file is the caller's business.
class FileScan {
 public:
  static constexpr size_t kPieceBytes = size_t{16} << 20;

  /// Takes rows, and the index of their file. Returns whether it wants more.
  using Emit = FunctionRef<bool(Batch&&, size_t file)>;

  /// The arguments must outlive this.
  FileScan(ObjectStore& store, const FileRequest& request, const std::vector<StagedFile>& files,
           const TextParameters& parameters, size_t slots, size_t piece_bytes = kPieceBytes);
  ~FileScan();

  /// Gives one piece to `emit` in file order, in batches with a column for each of the request's fields,
  /// until `emit` returns false. Returns false if no piece was left. No two threads use one `slot` at once.
  bool ReadPiece(size_t slot, Emit emit);

  /// One for each file, in order. Requires: no thread is reading.
  std::vector<FileLoadReport> Reports() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
