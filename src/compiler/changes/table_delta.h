#pragma once

#include <cstdint>
#include <span>

#include "catalog/snapshot.h"

namespace firn::changes {

/// How one table changed over an interval, as far as metadata tells.
struct TableDelta {
  TableVersionPtr before;
  TableVersionPtr after;
  /// Null for no files. Where there are both, a row that was only copied is in both.
  TableVersionPtr removed;
  TableVersionPtr added;
  /// Only the rows first written to `added` count, and the end is taken to be `before` with those.
  bool appends = false;

  /// From commit `from` to `after`, which may be uncommitted. Throws errors::kTimeTravelUnavailable.
  static TableDelta Net(const Snapshot& catalog, ObjectId table, CommitNumber from,
                        const TableVersionPtr& after);
  /// The rows inserted by the commits after `from`, up to `to`, as they were inserted. Throws likewise.
  static TableDelta Appended(const Snapshot& catalog, ObjectId table, CommitNumber from, CommitNumber to);

  bool empty() const { return !removed && !added; }
  /// "ADDED_ONLY", "REMOVED_ONLY", "MINIMIZE" or "APPEND_ONLY".
  std::string_view Shape() const;
};

/// The rows of the changed files, and of both ends, in all of `deltas`.
struct DeltaSize {
  explicit DeltaSize(std::span<const TableDelta> deltas);

  uint64_t changed = 0;
  uint64_t total = 0;
};

}  // namespace firn::changes
