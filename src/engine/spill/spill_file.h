#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "data/vector.h"
#include "plan/outcome.h"

namespace firn {

struct Execution;
class ObjectStore;

/// Where blocks go in the object store. Those of a worker that died are left for upkeep.
inline constexpr std::string_view kSpillPrefix = "spill/";

/// One batch in a SpillFile.
struct SpillBlock {
  uint64_t offset = 0;
  size_t stored_bytes = 0;
  size_t rows = 0;
  size_t bytes = 0;  ///< In memory.
  bool is_remote = false;
};

/// Batches that one operator has put out of memory: in a local file that has no name, and so ends with its
/// process, or in the object store once the disk is full. Safe to call from any thread.
class SpillFile {
 public:
  /// Writing is work of the operator `node`, and must end before `execution` does. Reading need not.
  SpillFile(uint32_t node, Execution& execution);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  SpillBlock Write(const Batch& batch);
  /// The result owns its memory.
  Batch Read(const SpillBlock& block) const;

 private:
  bool WriteLocally(uint64_t offset, std::string_view bytes);
  std::string ReadLocally(const SpillBlock& block) const;
  std::string KeyOf(uint64_t offset) const;

  ObjectStore& store_;
  OperatorCounters& counters_;
  const std::string folder_;
  const std::string name_;
  uint64_t disk_limit_;

  std::once_flag opened_;
  int descriptor_ = -1;
  std::atomic<uint64_t> end_ = 0;
  std::mutex mutex_;
  std::vector<uint64_t> remote_;
};

/// Some blocks of one file, in order.
struct SpilledRows {
  std::shared_ptr<SpillFile> file;
  std::vector<SpillBlock> blocks;

  bool empty() const { return blocks.empty(); }
  size_t rows() const;
  size_t bytes() const;
  Batch Read(size_t block) const { return file->Read(blocks[block]); }
};

}  // namespace firn
