#include "expr/comparison.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/hash.h"
#include "data/kernels/filters.h"
#include "data/masks.h"

namespace firn {
namespace {

bool Equal(double a, double b) { return CompareDoubles(a, b) == 0; }
bool Equal(Int128 a, Int128 b) { return a == b; }
bool Equal(const StringRef& a, const StringRef& b) { return a == b; }
bool Less(double a, double b) { return CompareDoubles(a, b) < 0; }
bool Less(Int128 a, Int128 b) { return a < b; }
bool Less(const StringRef& a, const StringRef& b) { return a.Compare(b) < 0; }

template <class T>
Mask TestElements(bool less, const Vector& a, const Vector& b) {
  Mask mask(a.size());
  const T* left = a.data<T>();
  const T* right = b.data<T>();
  const size_t left_step = a.is_constant() ? 0 : 1;
  const size_t right_step = b.is_constant() ? 0 : 1;
  for (uint8_t& result : mask) {
    result = less ? Less(*left, *right) : Equal(*left, *right);
    left += left_step;
    right += right_step;
  }
  return mask;
}

Mask TestRange(const Vector& values, Int128 low, Int128 high) {
  low = std::max(low, values.bounds().min);
  high = std::min(high, values.bounds().max);
  if (low > high) return Mask::Zeroed(values.size());
  Mask mask = FullMask(values.size());
  kernels::KeepInRange(values, static_cast<int64_t>(low), static_cast<int64_t>(high), mask.data());
  return mask;
}

/// `a < b` or `a == b`, whatever lies under NULLs.
Mask Test(bool less, const Vector& a, const Vector& b) {
  if (a.physical() == Physical::kString) return TestElements<StringRef>(less, a, b);
  if (a.physical() == Physical::kDouble) return TestElements<double>(less, a, b);
  const Physical width = std::max(NarrowestFor(a.bounds()), NarrowestFor(b.bounds()));
  if (width == Physical::kInt128 || a.physical() == Physical::kInt128 || b.physical() == Physical::kInt128) {
    return TestElements<Int128>(less, a.ToWidth(Physical::kInt128), b.ToWidth(Physical::kInt128));
  }
  if (a.is_flat() && b.is_constant()) {
    const Int128 value = b.IntegerAt(0);
    return less ? TestRange(a, INT64_MIN, value - 1) : TestRange(a, value, value);
  }
  if (a.is_constant() && b.is_flat()) {
    const Int128 value = a.IntegerAt(0);
    return less ? TestRange(b, value + 1, INT64_MAX) : TestRange(b, value, value);
  }
  Mask mask(a.size());
  (less ? kernels::TestLess : kernels::TestEqual)(a.ToWidth(width), b.ToWidth(width), mask.data());
  return mask;
}

Mask TestSame(const Vector& a, const Vector& b) {
  const bool all_null = (a.is_constant() && a.IsNull(0)) || (b.is_constant() && b.IsNull(0));
  Mask mask = all_null ? Mask::Zeroed(a.size()) : Test(false, a, b);
  if (!a.may_have_nulls() && !b.may_have_nulls()) return mask;
  const Mask left = ValidMask(a);
  const Mask right = ValidMask(b);
  for (size_t row = 0; row < mask.size(); ++row) {
    mask[row] = (mask[row] & left[row] & right[row]) | ((left[row] | right[row]) ^ 1);
  }
  return mask;
}

class CompareKernel final : public Kernel {
 public:
  explicit CompareKernel(CompareOp op)
      : negated_(op == CompareOp::kNotEqual || op == CompareOp::kLessEqual ||
                 op == CompareOp::kGreaterEqual || op == CompareOp::kDistinct),
        op_(negated_ ? Negated(op) : op) {}

  Vector Run(std::span<const Vector> args, size_t) override {
    const Mask mask = op_ == CompareOp::kSame      ? TestSame(args[0], args[1])
                      : op_ == CompareOp::kGreater ? Test(true, args[1], args[0])
                                                   : Test(op_ == CompareOp::kLess, args[0], args[1]);
    if (negated_) Invert(mask);
    return MaskToBooleans(mask);
  }

 private:
  bool negated_;
  CompareOp op_;
};

class InKernel final : public Kernel {
 public:
  explicit InKernel(std::shared_ptr<const std::vector<Value>> list)
      : list_(std::move(list)), values_(*list_) {
    has_null_ = !values_.empty() && values_.back().is_null();
    if (has_null_) values_ = values_.first(values_.size() - 1);
    if (values_.empty()) return;
    if (values_.front().is_integer() && values_.front().integer() >= INT32_MIN &&
        values_.back().integer() <= INT32_MAX &&
        values_.back().integer() - values_.front().integer() < kLargestBitmap) {
      FillBitmap();
    }
    FillSlots();
  }

  Vector Run(std::span<const Vector> args, size_t) override {
    const Vector values = args[0].Flatten();
    Mask mask = Mask::Zeroed(values.size());
    if (!bitmap_.empty() && NarrowestFor(values.bounds()) <= Physical::kInt32) {
      MarkByBitmap(values.ToWidth(Physical::kInt32), mask);
    } else if (!values_.empty()) {
      Dispatch(values.physical(), [&]<class T>() { MarkByHash<T>(values, mask); });
    }
    Vector found = MaskToBooleans(mask);
    return has_null_ ? std::move(found).WithValidity(std::move(mask)) : found;
  }

 private:
  static constexpr Int128 kLargestBitmap = 1 << 20;

  void FillBitmap() {
    bit_count_ = static_cast<uint32_t>(values_.back().integer() - values_.front().integer()) + 1;
    bitmap_.resize((bit_count_ / 64) + 1);
    for (const Value& value : values_) {
      const auto bit = static_cast<size_t>(value.integer() - values_.front().integer());
      bitmap_[bit / 64] |= uint64_t{1} << (bit % 64);
    }
  }

  void FillSlots() {
    slots_.resize(std::bit_ceil(values_.size() * 8));
    for (const Value& value : values_) {
      size_t slot = value.is_string() ? HashString(StringRef(value.string())) : value.Hash();
      while (slots_[slot &= slots_.size() - 1] != nullptr) ++slot;
      slots_[slot] = &value;
    }
  }

  void MarkByBitmap(const Vector& values, const Mask& mask) const {
    SelectionBuffer rows(values.size());
    rows.Truncate(kernels::SelectInBitmap(values.data<int32_t>(), values.size(), values_.front().integer(),
                                          bit_count_, bitmap_.data(), rows.data()));
    for (const uint32_t row : rows) mask[row] = 1;
  }

  static bool Holds(const Value& value, const StringRef& text) { return value.string() == text.view(); }
  static bool Holds(const Value& value, double real) { return Equal(value.real(), real); }
  template <class Integer>
  static bool Holds(const Value& value, Integer integer) {
    return value.integer() == integer;
  }

  template <class T>
  void MarkByHash(const Vector& values, const Mask& mask) const {
    const Buffer<uint64_t> hashes = HashRows({&values, 1}, values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      size_t slot = hashes[row];
      while (slots_[slot &= slots_.size() - 1] != nullptr && !Holds(*slots_[slot], values.data<T>()[row]))
        ++slot;
      mask[row] = slots_[slot] != nullptr;
    }
  }

  std::shared_ptr<const std::vector<Value>> list_;
  std::span<const Value> values_;  // Without the NULL.
  bool has_null_ = false;
  std::vector<const Value*> slots_;
  std::vector<uint64_t> bitmap_;
  uint32_t bit_count_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> MakeCompareKernel(CompareOp op) { return std::make_unique<CompareKernel>(op); }

std::unique_ptr<Kernel> MakeInKernel(std::shared_ptr<const std::vector<Value>> list) {
  return std::make_unique<InKernel>(std::move(list));
}

}  // namespace firn
