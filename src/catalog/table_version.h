#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "catalog/object.h"
#include "data/statistics.h"

namespace firn {

class ManifestStore;
struct FileSet;

/// The statistics of one file, or of several together.
struct FileSummary {
  uint64_t files = 0;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  std::vector<FieldStatistics> fields;  ///< In order of field id; each covers the files that have it.
  FIRN_FIELDS(files, rows, bytes, fields)

  /// A range that covers all the rows, or null if some file was written without `field`.
  const ColumnRange* Range(FieldId field) const;
  void Merge(const FileSummary& other);
};

/// A table's files at one point. Immutable, and safe to use from any thread while the Snapshot that gave it
/// lives. Reads the metastore only for what is not yet cached.
class TableVersion {
 public:
  /// Whether the rows summarised may matter.
  using Filter = FunctionRef<bool(const FileSummary&)>;

  TableVersion(ManifestStore& manifests, FileSet files, Point point, bool committed);
  ~TableVersion();

  /// The commit that made this version.
  Point point() const { return point_; }
  /// False if it holds changes of an open transaction; point() then identifies nothing.
  bool committed() const { return committed_; }

  /// All the files together. Computed once.
  const FileSummary& summary() const;
  uint64_t rows() const { return summary().rows; }
  /// Over all rows, counting `column.if_absent` for files that lack it.
  ColumnRange Range(const TableColumn& column) const;
  /// An estimate of the different values other than NULL; at most rows().
  double Distinct(const TableColumn& column) const;

  /// Visits the files that `keep` accepts, oldest first. It is asked about groups of files before their
  /// members, so the cost follows the files kept.
  void Walk(Filter keep, FunctionRef<void(const FileRef&, const FileSummary&)> visit) const;
  std::vector<FileRef> Files(Filter keep) const;
  std::vector<FileRef> Files() const;

  // These two give mere sets of files: not committed(), and at no point.
  /// The files that this has and `other` lacks. The cost follows the difference, not the table.
  std::shared_ptr<const TableVersion> Without(const TableVersion& other) const;
  /// Just `files`, each of which some kept version of the table has.
  std::shared_ptr<const TableVersion> Of(const std::vector<FileRef>& files) const;

  const FileSet& file_set() const { return *files_; }

 private:
  ManifestStore& manifests_;
  const std::unique_ptr<const FileSet> files_;
  const Point point_;
  const bool committed_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const FileSummary> summary_;
};

using TableVersionPtr = std::shared_ptr<const TableVersion>;

/// Why a table's files changed.
enum class ChangeCause : uint8_t {
  kStatement,
  kUpkeep,  ///< Compaction or reclustering: the rows are the same.
};

/// The net effect of one commit on one table.
struct TableChange {
  Point point;
  ChangeCause cause = ChangeCause::kStatement;
  std::vector<FileRef> added;
  std::vector<FileRef> removed;
  FIRN_FIELDS(point, cause, added, removed)
};

}  // namespace firn
