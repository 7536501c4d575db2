#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/fields.h"
#include "data/vector.h"

/// Puts rows in a clustering order. All vectors here are flat, and order as Value::Compare does.
namespace firn {

int CompareRows(const Vector& left, size_t left_row, const Vector& right, size_t right_row);

/// The row numbers of `places` in order, equal ones as they stand.
std::vector<uint32_t> SortedRowNumbers(const Vector& places);

/// Orders rows by several keys at once, so that a run of rows is narrow in every key. Each key is first
/// replaced by its rank among the quantiles of a sample, so neither its type nor its skew matters.
class HilbertCurve {
 public:
  HilbertCurve() = default;
  /// `sample` has a vector for each key, from 2 to 60 of them, and at least one row.
  explicit HilbertCurve(const Batch& sample);

  /// Each row's distance along the curve.
  Vector Places(std::span<const Vector> keys) const;

  FIRN_FIELDS(quantiles_)

 private:
  std::vector<std::vector<Value>> quantiles_;
};

}  // namespace firn
