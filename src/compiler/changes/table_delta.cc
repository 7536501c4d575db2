#include "compiler/changes/table_delta.h"

#include <utility>

namespace firn::changes {
namespace {

TableVersionPtr UnlessEmpty(TableVersionPtr files) {
  return files->summary().files == 0 ? nullptr : std::move(files);
}

/// What statements did, leaving out upkeep.
TableChange StatementChanges(const Snapshot& catalog, ObjectId table, CommitNumber from, CommitNumber to) {
  TableChange all;
  for (const TableChange& change : catalog.Changes(table, from, to)) {
    if (change.cause == ChangeCause::kUpkeep) continue;
    all.added.append_range(change.added);
    all.removed.append_range(change.removed);
  }
  return all;
}

}  // namespace

TableDelta TableDelta::Net(const Snapshot& catalog, ObjectId table, CommitNumber from,
                           const TableVersionPtr& after) {
  const TableVersionPtr before = catalog.HeldVersion(table, from);
  TableDelta delta{before, after, UnlessEmpty(before->Without(*after)), UnlessEmpty(after->Without(*before))};
  if (!delta.removed || !delta.added || !after->committed()) return delta;
  // If it is only upkeep that makes the change two-sided, the statements' own files say the same for less.
  const TableChange written = StatementChanges(catalog, table, from, after->point().commit);
  if (written.added.empty() || written.removed.empty()) {
    delta.removed = UnlessEmpty(after->Of(written.removed));
    delta.added = UnlessEmpty(after->Of(written.added));
  }
  return delta;
}

TableDelta TableDelta::Appended(const Snapshot& catalog, ObjectId table, CommitNumber from, CommitNumber to) {
  const TableVersionPtr before = catalog.HeldVersion(table, from);
  return {.before = before,
          .after = before,
          .added = UnlessEmpty(before->Of(StatementChanges(catalog, table, from, to).added)),
          .appends = true};
}

std::string_view TableDelta::Shape() const {
  if (appends) return "APPEND_ONLY";
  if (!removed) return "ADDED_ONLY";
  return added ? "MINIMIZE" : "REMOVED_ONLY";
}

DeltaSize::DeltaSize(std::span<const TableDelta> deltas) {
  for (const TableDelta& delta : deltas) {
    changed += (delta.removed ? delta.removed->rows() : 0) + (delta.added ? delta.added->rows() : 0);
    total += delta.before->rows() + delta.after->rows();
  }
}

}  // namespace firn::changes
