#pragma once

#include <cstdint>
#include <vector>

#include "engine/sort/sorted_rows.h"
#include "plan/window.h"

/// In this folder a row's number is its place in the window's order, counted through all partitions.
namespace firn::window {

struct RowRange {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
  bool operator==(const RowRange&) const = default;
};

/// The rows, cut into runs of neighbours.
class Runs {
 public:
  /// A run starts at each row whose `breaks` is at least `strength`, as the first row's must be.
  Runs(const Buffer<uint8_t>& breaks, uint8_t strength);

  size_t size() const { return starts_.size() - 1; }
  RowRange operator[](size_t run) const { return {starts_[run], starts_[run + 1]}; }
  /// For each row, the number of its run.
  Selection numbers() const { return View(numbers_); }
  RowRange Around(size_t row) const { return (*this)[numbers_[row]]; }

 private:
  SelectionBuffer numbers_;
  std::vector<uint32_t> starts_;
};

struct Partitioning {
  Runs partitions;
  Runs peers;  ///< The rows of one partition that sort equal.

  size_t rows() const { return partitions.numbers().size(); }
};

/// `sorted` has some rows, sorted by the partition keys of `node` and then by its order.
Partitioning FindPartitions(const WindowNode& node, const SortedRows& sorted, Execution& execution);

/// Finds one end of each row's frame.
class FrameEdge {
 public:
  /// `key` and `limit` are all rows' values of those of `bound`, if it has them.
  FrameEdge(const WindowNode& node, const FrameBound& bound, bool is_end, const Vector& key,
            const Vector& limit);

  /// The frame's first row, or the row after its last.
  uint32_t At(uint32_t row, const Partitioning& rows) const;

 private:
  template <class T>
  uint32_t Search(uint32_t row, RowRange partition) const;

  const FrameBound& bound_;
  bool is_end_;
  SortKey order_;
  Vector key_;
  Vector limit_;
};

struct Frames {
  FrameEdge start;
  FrameEdge end;

  RowRange Of(uint32_t row, const Partitioning& rows) const {
    const uint32_t first = start.At(row, rows);
    return {first, std::max(first, end.At(row, rows))};
  }
};

}  // namespace firn::window
