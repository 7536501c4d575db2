#include "engine/row_filter.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "data/kernels/filters.h"
#include "engine/join/join_filter.h"

namespace firn {
namespace {

constexpr Int128 kHighest = static_cast<Int128>(~UInt128{0} >> 1);
constexpr size_t kBatchesBetweenAdapting = 8;

/// Whether working on all rows under a mask beats gathering the survivors.
bool IsDense(size_t survivors, size_t rows) { return survivors * 3 >= rows; }

}  // namespace

RowFilter::RowFilter(std::span<const ExprPtr> predicates, const Layout& layout, const Settings& settings) {
  for (const ExprPtr& whole : predicates) {
    for (const ExprPtr& predicate : Conjuncts(whole)) {
      LayoutBuilder used;
      used.AddUsedBy(predicate);
      std::vector<size_t> positions = Positions(used.layout(), layout);
      if (positions.size() == 1 && AddRange(*predicate, positions[0])) continue;
      tests_.push_back(
          {.positions = std::move(positions),
           .evaluator = std::make_unique<Evaluator>(std::span(&predicate, 1), used.layout(), settings),
           .can_fail = CanFail(*predicate) || IsVolatile(*predicate)});
    }
  }
  Adapt();
}

bool RowFilter::AddRange(const Expr& predicate, size_t position) {
  if (predicate.kind != ExprKind::kCompare) return false;
  const bool flipped = predicate.args[0]->is_constant();
  const Value& limit = predicate.args[flipped ? 0 : 1]->value;
  if (!predicate.args[flipped ? 1 : 0]->is_column() || !limit.is_integer()) return false;
  Bounds bounds{-kHighest, kHighest};
  switch (flipped ? Flipped(predicate.op) : predicate.op) {
    case CompareOp::kEqual:
      bounds = {limit.integer(), limit.integer()};
      break;
    case CompareOp::kLess:
      bounds.max = limit.integer() - 1;
      break;
    case CompareOp::kLessEqual:
      bounds.max = limit.integer();
      break;
    case CompareOp::kGreater:
      bounds.min = limit.integer() + 1;
      break;
    case CompareOp::kGreaterEqual:
      bounds.min = limit.integer();
      break;
    default:
      return false;
  }
  const auto known = std::ranges::find(ranges_, position, &Range::position);
  if (known == ranges_.end()) {
    ranges_.push_back({position, bounds});
  } else {
    known->bounds = {std::max(known->bounds.min, bounds.min), std::min(known->bounds.max, bounds.max)};
  }
  return true;
}

void RowFilter::AddJoinFilter(const JoinFilter& filter, size_t position) {
  tests_.insert(tests_.begin(), Test{.positions = {position}, .join_filter = &filter});
}

void RowFilter::SetCutoff(size_t position, std::optional<Bounds> bounds) {
  if (std::exchange(has_cutoff_, bounds.has_value())) ranges_.pop_back();
  if (bounds) ranges_.push_back({position, *bounds});
}

void RowFilter::ApplyRanges(const Batch& batch, size_t first, Survivors& survivors) const {
  const size_t count = survivors.count;
  for (const Range& range : ranges_) {
    const Vector& column = batch.columns[range.position];
    const Int128 low = std::max(range.bounds.min, column.bounds().min);
    const Int128 high = std::min(range.bounds.max, column.bounds().max);
    if (low > high) {
      survivors = {0};
      return;
    }
    if (low == column.bounds().min && high == column.bounds().max && !column.may_have_nulls()) continue;
    if (!survivors.mask) survivors.mask = FullMask(count);
    const Mask& mask = *survivors.mask;
    const Vector values = column.Slice(first, count).Flatten();
    ClearNulls(mask, values);
    if (values.physical() == Physical::kInt128) {
      const auto* value = values.data<Int128>();
      for (size_t row = 0; row < count; ++row) mask[row] &= value[row] >= low && value[row] <= high ? 1 : 0;
    } else {
      kernels::KeepInRange(values, static_cast<int64_t>(low), static_cast<int64_t>(high), mask.data());
    }
  }
  if (survivors.mask) survivors.count = kernels::CountMask(survivors.mask->data(), count);
}

void RowFilter::ApplyTest(Test& test, const Batch& batch, size_t first, size_t count, Survivors& survivors) {
  const auto input = [&](size_t position) {
    const Vector column = batch.columns[position].Slice(first, count);
    return survivors.rows ? column.Take(View(*survivors.rows)) : column;
  };
  if (survivors.mask && survivors.count < count) survivors.rows = Select(*survivors.mask);
  survivors.mask.reset();

  SelectionBuffer passed;
  if (test.join_filter != nullptr) {
    passed = test.join_filter->Passing(input(test.positions[0]));
  } else {
    Batch arguments{.rows = survivors.count};
    for (const size_t position : test.positions) arguments.columns.push_back(input(position));
    const Mask mask = TrueMask(test.evaluator->Evaluate(arguments).front());
    if (!survivors.rows) {
      survivors = {kernels::CountMask(mask.data(), count), mask};
      return;
    }
    passed = Select(mask);
  }
  if (passed.size() == survivors.count) return;
  survivors.count = passed.size();
  survivors.rows = survivors.rows ? Compose(View(*survivors.rows), View(passed)) : passed;
}

RowFilter::Survivors RowFilter::Find(const Batch& batch, size_t first, size_t count) {
  Survivors survivors{count};
  ApplyRanges(batch, first, survivors);
  for (Test& test : tests_) {
    if (survivors.count == 0) break;
    if (test.rest > 0) {
      --test.rest;
      continue;
    }
    const int64_t start = tests_.size() > 1 ? MonotonicNanos() : 0;
    test.rows_in += survivors.count;
    ApplyTest(test, batch, first, count, survivors);
    test.rows_out += survivors.count;
    if (tests_.size() > 1) test.nanos += MonotonicNanos() - start;
  }
  if (++batches_ % kBatchesBetweenAdapting == 0) Adapt();
  return survivors;
}

void RowFilter::Adapt() {
  std::ranges::stable_sort(tests_, [](const Test& a, const Test& b) {
    if (a.can_fail || b.can_fail) return b.can_fail && !a.can_fail;
    return a.CostPerRejection() < b.CostPerRejection();
  });
  for (Test& test : tests_) {
    if (test.rest > 0) continue;
    if (test.join_filter != nullptr && test.rows_in > kBatchRows && test.rows_out > 0.8 * test.rows_in) {
      test.rest = 32 * kBatchesBetweenAdapting;
    }
    test.rows_in /= 2;
    test.rows_out /= 2;
    test.nanos /= 2;
  }
}

Batch RowFilter::Apply(const Batch& batch, size_t columns, size_t first, size_t count) {
  Survivors survivors = Find(batch, first, count);
  Batch kept{.rows = survivors.count};
  if (kept.rows == 0) return kept;
  const bool compress = survivors.mask && IsDense(kept.rows, count);
  if (survivors.mask && !compress) survivors.rows = Select(*survivors.mask);
  kept.columns.reserve(columns);
  for (size_t position = 0; position < columns; ++position) {
    Vector column = batch.columns[position].Slice(first, count);
    if (kept.rows < count) {
      column = compress ? Compress(column, *survivors.mask, kept.rows) : column.Take(View(*survivors.rows));
    }
    kept.columns.push_back(std::move(column));
  }
  return kept;
}

SelectionBuffer RowFilter::Passing(const Batch& batch) {
  const Survivors survivors = Find(batch, 0, batch.rows);
  if (survivors.rows) return *survivors.rows;
  return survivors.mask ? Select(*survivors.mask) : Sequence(survivors.count);
}

}  // namespace firn
