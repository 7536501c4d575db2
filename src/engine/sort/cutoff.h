#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "data/statistics.h"
#include "expr/aggregate.h"

namespace firn {

/// How good a row's first sort key must be for the row to be among a top-k's results. It tightens as rows
/// arrive. Safe to call from any thread.
class Cutoff {
 public:
  explicit Cutoff(const SortKey& key) : descending_(key.descending), nulls_first_(key.nulls_first) {}

  bool descending() const { return descending_; }
  bool nulls_first() const { return nulls_first_; }

  /// NULL until enough rows have arrived.
  Value worst() const {
    const std::scoped_lock lock(mutex_);
    return worst_;
  }

  /// Says that enough rows sort no later than `value`.
  void Tighten(Value value) {
    const std::scoped_lock lock(mutex_);
    if (worst_.is_null() || Precedes(value, worst_)) worst_ = std::move(value);
  }

  bool Excludes(const ColumnRange& range) const {
    const Value limit = worst();
    if (limit.is_null() || MayLead(range)) return false;
    return range.nulls == range.rows || Precedes(limit, Best(range));
  }

  /// Whether `a` is the one to read first.
  bool IsMorePromising(const ColumnRange& a, const ColumnRange& b) const {
    if (MayLead(a) || MayLead(b)) return !MayLead(b);
    if (a.nulls == a.rows || b.nulls == b.rows) return a.nulls != a.rows;
    return Precedes(Best(a), Best(b));
  }

 private:
  bool Precedes(const Value& a, const Value& b) const {
    return descending_ ? a.Compare(b) > 0 : a.Compare(b) < 0;
  }
  const Value& Best(const ColumnRange& range) const { return descending_ ? range.max : range.min; }
  /// Whether it may hold a row that sorts before any value.
  bool MayLead(const ColumnRange& range) const {
    return (nulls_first_ && range.nulls > 0) || (range.nulls < range.rows && Best(range).is_null());
  }

  const bool descending_;
  const bool nulls_first_;
  mutable std::mutex mutex_;
  Value worst_;
};

}  // namespace firn
