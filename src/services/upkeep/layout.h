#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/statistics.h"

/// Judges a table's files, and picks those worth rewriting. Nothing here reads a file.
namespace firn {

/// How large files should be, and how much one rewrite may take on.
struct RewriteLimits {
  uint64_t file_bytes = uint64_t{16} << 20;
  uint64_t file_rows = UINT64_MAX;
  /// For the decoded rows of one rewrite. It takes two files whatever their size.
  uint64_t memory_bytes = UINT64_MAX;
  size_t columns = 1;

  /// How many full files `rows` of `bytes` amount to.
  double Fill(uint64_t rows, uint64_t bytes) const;
};

/// Where a file's rows lie in the clustering order, in which NULL is last.
struct FileSpan {
  FileRef file;
  Value low;
  Value high;
};

/// Files overlap if they share more than an end. One whose rows all have one place overlaps nothing.
struct FileOverlap {
  bool constant = false;
  size_t overlaps = 0;
  size_t depth = 1;  ///< The most files that overlap at any place within this one.
};

/// One for each of `spans`.
std::vector<FileOverlap> MeasureOverlap(std::span<const FileSpan> spans);

/// Files to sort together, or none if the table is ordered well enough. Sorting them lowers the depth
/// somewhere and raises it nowhere, so repeating this comes to an end.
std::vector<FileRef> ChooseFilesToRecluster(std::span<const FileSpan> spans, const RewriteLimits& limits);

/// Small files to merge, in the table's order, or none if there are too few to matter.
std::vector<FileRef> ChooseFilesToCompact(std::vector<FileRef> files, const RewriteLimits& limits);

}  // namespace firn
