#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "services/account.h"
#include "services/upkeep/clustering_order.h"

namespace firn {

/// Compacts and reclusters one table, a bounded rewrite at a time. A rewrite takes no lock, and its commit
/// fails if a user has locked the table or replaced one of the files. For one thread at a time.
class TableKeeper {
 public:
  TableKeeper(Account& account, ObjectId table, size_t memory_bytes);

  /// Whether Step has already found nothing to do for the table as `snapshot` has it.
  bool IsSettled(const Snapshot& snapshot) const;

  /// Commits one rewrite if the table needs one, and says whether it did. Throws errors::kConflict if it gave
  /// way to a user. What it has written when it throws is left for collection.
  bool Step(QueryControl& control);

 private:
  std::vector<FileRef> ChooseFiles(const Snapshot& snapshot, const Object& table, const TableReader& reader);
  std::vector<FileMetadata> Rewrite(const std::vector<FileRef>& files, const TableReader& reader,
                                    const Cancellation& cancellation) const;
  bool StepOn(Warehouse& warehouse, QueryControl& control);

  Account& account_;
  const ObjectId table_;
  const size_t memory_bytes_;
  RewriteLimits limits_;
  std::optional<ClusteringOrder> order_;
  CommitNumber settled_at_ = 0;
};

}  // namespace firn
