#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/file_reports.h"
#include "data/unload_request.h"
#include "data/value_text.h"
#include "storage/partition_writer.h"

namespace firn {

/// Writes one worker's share of a COPY INTO a stage. No two threads use one `slot` at once.
class Unloader {
 public:
  /// `store` is the account's. It, `request` and `parameters` must outlive this.
  Unloader(ObjectStore& store, const UnloadRequest& request, std::vector<PartitionColumn> columns,
           const TextParameters& parameters, size_t rank, size_t slots);
  ~Unloader();

  void Append(const Batch& batch, size_t slot);
  /// Requires: no thread is appending.
  std::vector<UnloadedFile> Finish();

 private:
  struct OpenFile;
  struct Slot {
    std::map<std::string, std::unique_ptr<OpenFile>> open;  ///< By folder.
    std::vector<UnloadedFile> finished;
  };

  void AppendTo(const std::string& folder, Batch rows, Slot& slot);
  std::unique_ptr<OpenFile> Open(const std::string& folder);
  static void Close(const std::string& folder, Slot& slot);

  const UnloadRequest& request_;
  const std::unique_ptr<ObjectStore> external_;
  ObjectStore& store_;
  std::vector<PartitionColumn> columns_;
  const TextParameters& parameters_;
  const size_t rank_;
  std::vector<Slot> slots_;
  std::atomic<size_t> opened_ = 0;
};

}  // namespace firn
