#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "data/int_math.h"
#include "data/kernels/filters.h"
#include "data/kernels/integers.h"
#include "data/masks.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/states.h"
#include "expr/arithmetic.h"
#include "expr/typing.h"

namespace firn {
namespace {

constexpr Type kCountType = Type::Number(18);

class Count final : public Accumulator {
 public:
  void Resize(size_t groups) override { counts_.Resize(groups); }

  void Update(std::span<const Vector> args, Selection groups) override {
    int64_t* counts = counts_.narrow();
    if (std::ranges::any_of(args, &Vector::may_have_nulls)) {
      const Mask counted = Counted(args, groups.size());
      for (size_t row = 0; row < groups.size(); ++row) counts[groups[row]] += counted[row];
    } else if (counts_.size() <= kernels::kFewGroups) {
      kernels::CountFewGroups(groups, counts_.size(), counts);
    } else {
      for (const uint32_t group : groups) ++counts[group];
    }
  }

  void UpdateOne(std::span<const Vector> args, size_t rows, uint32_t group) override {
    const bool has_nulls = std::ranges::any_of(args, &Vector::may_have_nulls);
    counts_.narrow()[group] += has_nulls ? kernels::CountMask(Counted(args, rows).data(), rows) : rows;
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    const int64_t* source = static_cast<Count&>(other).counts_.narrow();
    for (size_t i = 0; i < from.size(); ++i) counts_.narrow()[to[i]] += source[from[i]];
  }

  Vector Finish(size_t first, size_t count) override { return counts_.ToVector(first, count); }
  size_t ByteSize() const override { return counts_.ByteSize(); }

 private:
  static Mask Counted(std::span<const Vector> args, size_t rows) {
    Mask mask = FullMask(rows);
    for (const Vector& arg : args) ClearNulls(mask, arg);
    return mask;
  }

  IntegerStates counts_;
};

/// Adds in 64 bits, unchecked, for as long as the inputs' bounds prove that no sum can overflow.
class IntegerSum final : public Accumulator {
 public:
  explicit IntegerSum(bool zero_if_empty) : zero_if_empty_(zero_if_empty) {}

  void Resize(size_t groups) override {
    sums_.Resize(groups);
    seen_.Resize(groups);
  }

  void Update(std::span<const Vector> args, Selection groups) override {
    const Vector values = args[0].Flatten();
    seen_.Mark(values, groups);
    const bool batch_fits = Admit(values);
    if (batch_fits && sums_.size() <= kernels::kFewGroups && !values.may_have_nulls()) {
      int64_t partial[kernels::kFewGroups] = {};
      const Physical width = std::clamp(values.physical(), Physical::kInt32, Physical::kInt64);
      kernels::SumFewGroups(values.ToWidth(width), groups.data(), sums_.size(), partial);
      for (size_t group = 0; group < sums_.size(); ++group) Add(group, partial[group]);
      return;
    }
    DispatchInteger(values.physical(), [&]<class T>() {
      const T* value = values.data<T>();
      const uint32_t* group = groups.data();
      if (sums_.is_wide()) {
        ForEachPresent(values, [&](size_t row) { AddWide(group[row], value[row]); });
      } else {
        int64_t* sums = sums_.narrow();
        ForEachPresent(values, [&](size_t row) { sums[group[row]] += static_cast<int64_t>(value[row]); });
      }
    });
  }

  void UpdateOne(std::span<const Vector> args, size_t rows, uint32_t group) override {
    const Vector values = args[0].Flatten();
    if (values.may_have_nulls() || values.physical() == Physical::kInt128 || Reach(values) > INT64_MAX) {
      return Accumulator::UpdateOne(args, rows, group);
    }
    Admit(values);
    seen_.Mark(group);
    Add(group, kernels::Sum(values));
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    auto& source = static_cast<IntegerSum&>(other);
    seen_.Merge(source.seen_, from, to);
    if (source.sums_.is_wide()) sums_.Widen();
    if (!sums_.is_wide()) {
      Int128 reach = 0;
      for (const uint32_t group : from) reach += std::abs(source.sums_.narrow()[group]);
      Extend(reach);
    }
    if (sums_.is_wide()) {
      for (size_t i = 0; i < from.size(); ++i) AddWide(to[i], source.sums_.At(from[i]));
      return;
    }
    int64_t* sums = sums_.narrow();
    const int64_t* parts = source.sums_.narrow();
    for (size_t i = 0; i < from.size(); ++i) sums[to[i]] += parts[from[i]];
  }

  Vector Finish(size_t first, size_t count) override {
    Vector sums = sums_.ToVector(first, count);
    if (sums.bounds().max > kMaxUnscaled || sums.bounds().min < -kMaxUnscaled) ThrowOverflow();
    return zero_if_empty_ ? sums : seen_.NullIfUnseen(std::move(sums), first);
  }

  size_t ByteSize() const override { return sums_.ByteSize() + sums_.size(); }

 private:
  static constexpr Int128 kBeyond64Bits = Int128{1} << 64;

  [[noreturn]] static void ThrowOverflow() {
    throw Error(errors::kNumberRange, "Number out of representable range: the sum has more than 38 digits");
  }

  /// How far from zero the batch's sum can be.
  static Int128 Reach(const Vector& values) {
    return std::min(std::max(values.bounds().max, -values.bounds().min), kBeyond64Bits) * values.size();
  }

  void Extend(Int128 reach) {
    reach_ = std::min(reach_ + std::min(reach, kBeyond64Bits), kBeyond64Bits);
    if (reach_ > INT64_MAX) sums_.Widen();
  }

  /// Makes room for `values`, and says whether their own sum fits 64 bits.
  bool Admit(const Vector& values) {
    const Int128 reach = Reach(values);
    Extend(reach);
    return reach <= INT64_MAX;
  }

  void AddWide(size_t group, Int128 value) {
    if (__builtin_add_overflow(sums_.wide()[group], value, &sums_.wide()[group])) ThrowOverflow();
  }

  void Add(size_t group, Int128 value) {
    if (sums_.is_wide()) return AddWide(group, value);
    sums_.narrow()[group] += static_cast<int64_t>(value);
  }

  bool zero_if_empty_;
  Int128 reach_ = 0;  // No sum is further from zero.
  IntegerStates sums_;
  SeenGroups seen_;
};

class DoubleSum final : public Accumulator {
 public:
  void Resize(size_t groups) override {
    sums_.resize(groups);
    seen_.Resize(groups);
  }

  void Update(std::span<const Vector> args, Selection groups) override {
    const Vector values = args[0].Flatten();
    seen_.Mark(values, groups);
    ForEachPresent(values, [&](size_t row) { sums_[groups[row]] += values.data<double>()[row]; });
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const DoubleSum&>(other);
    seen_.Merge(source.seen_, from, to);
    for (size_t i = 0; i < from.size(); ++i) sums_[to[i]] += source.sums_[from[i]];
  }

  Vector Finish(size_t first, size_t count) override {
    return seen_.NullIfUnseen(DoublesToVector(sums_, first, count), first);
  }
  size_t ByteSize() const override { return sums_.capacity() * (sizeof(double) + 1); }

 private:
  std::vector<double> sums_;
  SeenGroups seen_;
};

ExprPtr BindCount(const AggregateBinding& binding) {
  std::vector<ExprPtr> args = binding.request.args;
  if (binding.request.distinct) {
    for (ExprPtr& arg : args) arg = ComparisonKey(arg);
  } else {
    std::erase_if(args, [](const ExprPtr& arg) { return arg->is_constant() && !arg->value.is_null(); });
  }
  return binding.Accumulate("COUNT", std::move(args), kCountType);
}

ExprPtr BindCountIf(const AggregateBinding& binding) {
  const ExprPtr condition = BindCondition(binding.arg(), binding.settings);
  const Type digit = Type::Number(1);
  const ExprPtr one = MakeCase(
      {condition, MakeInteger(1, digit), MakeNot(condition), MakeInteger(0, digit), MakeNull(digit)}, digit);
  return binding.Accumulate("SUM", {one}, Type::Number(13));
}

ExprPtr SumOf(const AggregateBinding& binding, const ExprPtr& value) {
  const Type& type = value->type;
  if (type.id == TypeId::kFloat) return binding.Accumulate("SUM", {value}, type);
  return binding.Accumulate("SUM", {value},
                            Type::Number(std::min(type.precision + 12, kMaxPrecision), type.scale));
}

ExprPtr BindSum(const AggregateBinding& binding) { return SumOf(binding, binding.NumericArg()); }

ExprPtr BindAverage(const AggregateBinding& binding) {
  const ExprPtr value = binding.NumericArg();
  // The sum is NULL whenever the count is zero.
  const ExprPtr sum = SumOf(binding, value);
  const ExprPtr count = binding.Accumulate("COUNT", {value}, kCountType);
  if (!binding.request.is_window || value->type.id == TypeId::kFloat) {
    const ExprPtr quotient = BindFunction("/", {sum, count}, binding.settings);
    return MakeCall(arithmetic::Mean(), quotient->args, quotient->type);
  }
  const int scale = std::min(sum->type.scale + 3, kMaxScale);
  return MakeCall(arithmetic::Mean(), {sum, count},
                  Type::Number(std::min(sum->type.precision + 3, kMaxPrecision), scale));
}

std::unique_ptr<Accumulator> MakeCount(const AggregateCall&, const Settings&) {
  return std::make_unique<Count>();
}

std::unique_ptr<Accumulator> MakeSum(const AggregateCall& call, const Settings&) {
  if (call.type.id == TypeId::kFloat) return std::make_unique<DoubleSum>();
  return std::make_unique<IntegerSum>(call.function == "SUM_OR_ZERO");
}

}  // namespace

void AddSums(AggregateRegistry& registry) {
  registry.functions["COUNT"] = {.bind = BindCount, .min_args = 0, .max_args = SIZE_MAX};
  registry.functions["COUNT_IF"] = {BindCountIf};
  registry.functions["SUM"] = {BindSum};
  registry.functions["AVG"] = {BindAverage};
  registry.accumulators["COUNT"] = {MakeCount, "SUM_OR_ZERO"};
  registry.accumulators["SUM"] = {MakeSum, "SUM"};
  registry.accumulators["SUM_OR_ZERO"] = {MakeSum, "SUM_OR_ZERO"};
}

}  // namespace firn
