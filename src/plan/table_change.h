#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/statistics.h"
#include "plan/plan_node.h"

namespace firn {

struct ChangeColumn {
  FieldId field = 0;
  std::string name;
  Type type;
  bool not_null = false;
  Value if_absent;  ///< As for ScanColumn.
  ExprPtr value;    ///< What an updated row gets; null if it keeps what it had.
  FIRN_FIELDS(field, name, type, not_null, if_absent, value)
};

/// Updates and deletes rows by copy-on-write, and gives no rows. Each input row names a row of the table.
/// Every file with such a row is rewritten once, in its own order, and reported in Outcome::changes.
///
/// Requires: all the input rows that name one file reach one worker.
struct TableChangeNode : PlanNodeOf<PlanKind::kTableChange> {
  uint32_t table = 0;                 ///< ScanNode::table
  ExprPtr file;                       ///< The column for a scan's kCurrentFileField.
  ExprPtr row;                        ///< The column for its kCurrentRowField.
  ExprPtr condition;                  ///< If set, input rows where it is not TRUE are ignored.
  ExprPtr deletes;                    ///< TRUE to delete the row, FALSE to update it.
  std::vector<ChangeColumn> columns;  ///< All the table's.

  /// Whether a row that is updated twice, or updated and deleted, is errors::kDuplicateMergeRow. Otherwise a
  /// deletion wins, or else any one update.
  bool refuses_duplicates = false;
  /// The files that the statement's own transaction wrote, sorted. The fresh rows in them stay fresh.
  std::vector<FileId> uncommitted_files;
  uint64_t file_rows = UINT64_MAX;  ///< As for TableWriteNode.

  // Physical plans only.
  std::vector<FileRef> files;  ///< Those that the input may name, oldest first.
  /// Whether one morsel brings all of a file's changes, so that only those need be held at a time.
  bool streams = false;
  FIRN_FIELDS(table, file, row, condition, deletes, columns, refuses_duplicates, uncommitted_files, file_rows,
              files, streams)
};

}  // namespace firn
