#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/collector.h"
#include "services/account.h"

namespace firn {

/// Deletes what nothing can read any more. See Collector for why that is safe. For one thread at a time.
class Collection {
 public:
  explicit Collection(Account& account) : account_(account) {}

  /// A file goes over several runs: one sees it, a later one marks it, and a still later one deletes it.
  void Run();

 private:
  std::vector<StoredFile> ListPartitions();
  void ForgetPurgedObjects();
  void RemoveAbandonedSpill(int64_t settled);

  Account& account_;
  /// Stands in for when each file was written, since the object store's clock need not agree with ours.
  std::unordered_map<FileId, int64_t> first_seen_;
  std::map<std::string, int64_t> spill_first_seen_;
};

}  // namespace firn
