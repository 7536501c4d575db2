#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "expr/aggregate.h"
#include "plan/plan_node.h"

namespace firn {

/// One end of a frame, relative to the current row.
struct FrameBound {
  enum class Kind : uint8_t {
    kPartition,  ///< The partition's own end.
    kRows,       ///< The row that is `rows` after this one, or before it if negative.
    kPeers,      ///< The end of the rows that sort equal to this one.
    kValue,      ///< The end of the rows whose `key` does not sort beyond this row's `limit`.
  };

  Kind kind = Kind::kPartition;
  int64_t rows = 0;
  /// Of one representation and scale. `key` sorts as the window's only sort key does, and both are NULL just
  /// where that is.
  ExprPtr key;
  ExprPtr limit;
  FIRN_FIELDS(kind, rows, key, limit)
};

struct WindowFunction {
  Column column;
  /// One of:
  /// - ROW_NUMBER, RANK, DENSE_RANK, PERCENT_RANK, CUME_DIST or NTILE(buckets), which have no frame;
  /// - LAG or LEAD(value, offset, default), which have none either;
  /// - FIRST_VALUE or LAST_VALUE(value, n): the nth row from that end of the frame;
  /// - an accumulator, without a `filter`, over the frame.
  /// LAG, LEAD, FIRST_VALUE and LAST_VALUE step over the rows that fail their `filter`.
  AggregateCall call;
  FrameBound start;
  FrameBound end;
  FIRN_FIELDS(column, call, start, end)
};

/// Offers its input's columns and `functions`, which share one partitioning and order.
struct WindowNode : PlanNodeOf<PlanKind::kWindow> {
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::vector<WindowFunction> functions;
  FIRN_FIELDS(partition_by, order_by, functions)
};

/// Whether they partition and order rows alike.
bool SameWindow(const WindowNode& a, const WindowNode& b);
/// Whether they give the same values in one window.
bool SameFunction(const WindowFunction& a, const WindowFunction& b);

}  // namespace firn
