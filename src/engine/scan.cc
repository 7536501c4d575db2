#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/join/join_filter.h"
#include "engine/operators.h"
#include "engine/row_filter.h"
#include "expr/pruning.h"
#include "plan/sources.h"
#include "storage/column_cache.h"

namespace firn {
namespace {

/// Filters that keep few rows are given more at a time, so that the operators above still get full batches.
constexpr size_t kLargestStride = 8 * kBatchRows;

class Scan {
 public:
  Scan(const ScanNode& node, const Layout& wanted, Execution& execution)
      : node_(node),
        execution_(execution),
        counters_(execution.profile.Of(node.id)),
        wanted_count_(wanted.size()),
        filters_(execution) {
    Layout offered;
    for (const ScanColumn& column : node.columns) offered.push_back(column.column);
    LayoutBuilder read(wanted);
    read.AddUsedBy(node.filters);
    for (const JoinFilterUse& use : node.join_filters) {
      const auto found = execution.join_filters.find(use.filter);
      if (found == execution.join_filters.end()) continue;
      read.Add(offered[Positions({{use.column}}, offered)[0]]);
      join_filters_.emplace_back(found->second.get(), Positions({{use.column}}, read.layout())[0]);
    }
    layout_ = read.layout();
    for (const size_t position : Positions(layout_, offered)) columns_.push_back(&node.columns[position]);
  }

  void Run(Consumer& out) {
    FindPieces();
    if (node_.whole_files) {
      ForEachMorsel(node_, files_.size(), out, execution_, [&](size_t index, Task task) {
        for (const size_t row_group : files_[index].row_groups)
          ScanPiece({&files_[index], row_group}, out, task);
      });
    } else {
      ForEachMorsel(node_, pieces_.size(), out, execution_,
                    [&](size_t index, Task task) { ScanPiece(pieces_[index], out, task); });
    }
    OperatorCounters& counters = counters_.front();
    for (const File& file : files_) {
      counters.files_pruned += file.row_groups.empty() ? 1 : 0;
      counters.files_cached += file.scanned && !file.fetched ? 1 : 0;
    }
    counters.files_total += files_.size();
    if (execution_.peers.rank() == 0) {
      counters.files_total += node_.files_total - node_.files.size();
      counters.files_pruned += node_.files_total - node_.files.size();
    }
  }

 private:
  struct File {
    const FileRef* ref = nullptr;
    std::shared_ptr<const PartitionLayout> layout;
    std::vector<size_t> row_groups;  // Those that may hold a wanted row.
    std::atomic<bool> scanned = false;
    std::atomic<bool> fetched = false;
  };

  struct Piece {
    File* file;
    size_t row_group;
  };

  void FindPieces() {
    std::vector<const FileRef*> owned;
    for (const FileRef& file : node_.files) {
      if (execution_.Owns(file.id)) owned.push_back(&file);
    }
    files_ = std::vector<File>(owned.size());
    ForEachPart(node_, files_.size(), execution_, [&](size_t index, size_t slot) {
      File& file = files_[index];
      file.ref = owned[index];
      uint64_t bytes_read = 0;
      file.layout = execution_.resources.cache.Layout(*file.ref, bytes_read);
      CountRead(file, bytes_read, slot);
      for (size_t row_group = 0; row_group < file.layout->row_groups.size(); ++row_group) {
        if (MayMatch(*file.layout, row_group)) {
          file.row_groups.push_back(row_group);
          execution_.control.rows_to_scan += file.layout->row_groups[row_group].rows;
        } else {
          ++counters_[slot].row_groups_pruned;
        }
      }
    });
    for (File& file : files_) {
      for (const size_t row_group : file.row_groups) pieces_.push_back({&file, row_group});
    }
  }

  void CountRead(File& file, uint64_t bytes_read, size_t slot) {
    counters_[slot].bytes_read += bytes_read;
    if (bytes_read > 0) file.fetched = true;
  }

  bool MayMatch(const PartitionLayout& layout, size_t row_group) const {
    const auto range_of = [&](ColumnId id) -> const ColumnRange* {
      const auto column = std::ranges::find(layout_, id, &Column::id);
      return column == layout_.end() ? nullptr
                                     : layout.Range(row_group, columns_[column - layout_.begin()]->field);
    };
    for (const ExprPtr& filter : node_.filters) {
      if (TestRanges(*filter, range_of, execution_.settings()) == Matches::kNone) return false;
    }
    return std::ranges::all_of(join_filters_, [&](const auto& use) {
      const ColumnRange* range = layout.Range(row_group, columns_[use.second]->field);
      return range == nullptr || use.first->MayMatch(*range);
    });
  }

  /// A column that the file does not store.
  static Vector Supply(const ScanColumn& column, const File& file, const RowGroupLayout& group) {
    if (column.field == kCurrentRowField) {
      Buffer<int64_t> rows(group.rows);
      std::iota(rows.begin(), rows.end(), group.first_row);
      return Vector::Integers(std::move(rows), {group.first_row, group.first_row + group.rows - 1});
    }
    const bool is_file = column.field == kCurrentFileField;
    return Vector::Constant(is_file ? Value::Integer(FileIdAsInteger(file.ref->id)) : column.if_absent,
                            column.column.type, group.rows);
  }

  Batch Read(Piece piece, size_t slot) {
    File& file = *piece.file;
    const RowGroupLayout& group = file.layout->row_groups[piece.row_group];
    std::vector<FieldId> fields;
    for (const ScanColumn* column : columns_) {
      if (file.layout->Has(column->field)) fields.push_back(column->field);
    }
    uint64_t bytes_read = 0;
    std::vector<Vector> stored =
        execution_.resources.cache.Read(*file.ref, piece.row_group, fields, bytes_read);
    CountRead(file, bytes_read, slot);
    file.scanned = true;
    Batch batch{.rows = group.rows};
    size_t next = 0;
    for (const ScanColumn* column : columns_) {
      const bool is_stored = next < fields.size() && fields[next] == column->field;
      batch.columns.push_back(is_stored ? std::move(stored[next++]) : Supply(*column, file, group));
    }
    return batch;
  }

  void ScanPiece(Piece piece, Consumer& out, Task task) {
    const Batch rows = Read(piece, task.slot);
    SlotFilter& slot = filters_.Get(task.slot, *this);
    for (size_t first = 0; first < rows.rows;) {
      const size_t count = std::min(slot.stride, rows.rows - first);
      Batch kept = slot.filter.Apply(rows, wanted_count_, first, count);
      first += count;
      slot.stride = kept.rows > kBatchRows       ? std::max(slot.stride / 2, kBatchRows)
                    : kept.rows < kBatchRows / 2 ? std::min(slot.stride * 2, kLargestStride)
                                                 : slot.stride;
      if (kept.rows > 0) out.Push(std::move(kept), task);
    }
    execution_.control.rows_scanned += rows.rows;
  }

  struct SlotFilter {
    explicit SlotFilter(const Scan& scan)
        : filter(scan.node_.filters, scan.layout_, scan.execution_.settings()) {
      for (const auto& [join_filter, position] : scan.join_filters_)
        filter.AddJoinFilter(*join_filter, position);
    }
    RowFilter filter;
    size_t stride = kBatchRows;
  };

  const ScanNode& node_;
  Execution& execution_;
  Profile::Counters& counters_;
  size_t wanted_count_;
  Layout layout_;  // The wanted columns, then those that only filters use.
  std::vector<const ScanColumn*> columns_;
  std::vector<std::pair<const JoinFilter*, size_t>> join_filters_;
  std::vector<File> files_;
  std::vector<Piece> pieces_;
  PerSlot<SlotFilter> filters_;
};

}  // namespace

void RunScan(const ScanNode& node, const Layout& wanted, Consumer& out, Execution& execution) {
  Scan(node, wanted, execution).Run(out);
}

}  // namespace firn
