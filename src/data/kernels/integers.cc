#include "data/kernels/integers.h"

#include <algorithm>

#include "data/hash.h"
#include "data/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/kernels/integers.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace firn::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, kBufferPadding / sizeof(T)>;

// The plain loops here are vectorized by the compiler, for each instruction set in turn.
template <class From, class To>
void Convert(const From* HWY_RESTRICT values, size_t rows, void* out) {
  auto* HWY_RESTRICT converted = static_cast<To*>(out);
  for (size_t row = 0; row < rows; ++row) converted[row] = static_cast<To>(values[row]);
}

template <class From>
void ConvertFrom(const void* values, size_t rows, void* out, Physical to) {
  const auto* from = static_cast<const From*>(values);
  switch (to) {
    case Physical::kInt8:
      return Convert<From, int8_t>(from, rows, out);
    case Physical::kInt16:
      return Convert<From, int16_t>(from, rows, out);
    case Physical::kInt32:
      return Convert<From, int32_t>(from, rows, out);
    case Physical::kInt64:
      return Convert<From, int64_t>(from, rows, out);
    default:
      return Convert<From, Int128>(from, rows, out);
  }
}

void ConvertWidthImpl(const void* values, Physical from, size_t rows, void* out, Physical to) {
  switch (from) {
    case Physical::kInt8:
      return ConvertFrom<int8_t>(values, rows, out, to);
    case Physical::kInt16:
      return ConvertFrom<int16_t>(values, rows, out, to);
    case Physical::kInt32:
      return ConvertFrom<int32_t>(values, rows, out, to);
    case Physical::kInt64:
      return ConvertFrom<int64_t>(values, rows, out, to);
    default:
      return ConvertFrom<Int128>(values, rows, out, to);
  }
}

template <class T>
Bounds BoundsOf(const void* data, size_t rows) {
  const auto* values = static_cast<const T*>(data);
  T low = values[0];
  T high = values[0];
  for (size_t row = 0; row < rows; ++row) {
    low = values[row] < low ? values[row] : low;
    high = values[row] > high ? values[row] : high;
  }
  return {low, high};
}

Bounds FindBoundsImpl(const void* values, Physical width, size_t rows) {
  switch (width) {
    case Physical::kInt8:
      return BoundsOf<int8_t>(values, rows);
    case Physical::kInt16:
      return BoundsOf<int16_t>(values, rows);
    case Physical::kInt32:
      return BoundsOf<int32_t>(values, rows);
    case Physical::kInt64:
      return BoundsOf<int64_t>(values, rows);
    default:
      return BoundsOf<Int128>(values, rows);
  }
}

template <class T, Operation kOperation>
void ComputeLoop(const Vector& a, const Vector& b, T* out) {
  const Tag<T> d;
  const size_t lanes = hn::Lanes(d);
  // A constant is read from one spread-out block, with a step of zero.
  T spread[2][kBufferPadding / sizeof(T)];
  hn::StoreU(hn::Set(d, a.data<T>()[0]), d, spread[0]);
  hn::StoreU(hn::Set(d, b.data<T>()[0]), d, spread[1]);
  const T* left = a.is_constant() ? spread[0] : a.data<T>();
  const T* right = b.is_constant() ? spread[1] : b.data<T>();
  const size_t left_step = a.is_constant() ? 0 : lanes;
  const size_t right_step = b.is_constant() ? 0 : lanes;
  for (size_t row = 0, rows = a.size(); row < rows; row += lanes, left += left_step, right += right_step) {
    const auto x = hn::LoadU(d, left);
    const auto y = hn::LoadU(d, right);
    if constexpr (kOperation == Operation::kAdd) hn::StoreU(hn::Add(x, y), d, out + row);
    if constexpr (kOperation == Operation::kSubtract) hn::StoreU(hn::Sub(x, y), d, out + row);
    if constexpr (kOperation == Operation::kMultiply) hn::StoreU(hn::Mul(x, y), d, out + row);
  }
}

template <class T>
void ComputeAt(Operation operation, const Vector& a, const Vector& b, T* out) {
  switch (operation) {
    case Operation::kAdd:
      return ComputeLoop<T, Operation::kAdd>(a, b, out);
    case Operation::kSubtract:
      return ComputeLoop<T, Operation::kSubtract>(a, b, out);
    case Operation::kMultiply:
      return ComputeLoop<T, Operation::kMultiply>(a, b, out);
  }
}

void ComputeImpl(Operation operation, const Vector& a, const Vector& b, void* out) {
  if (a.physical() == Physical::kInt32) return ComputeAt(operation, a, b, static_cast<int32_t*>(out));
  ComputeAt(operation, a, b, static_cast<int64_t*>(out));
}

template <class T>
int64_t SumOf(const T* values, size_t rows) {
  uint64_t sum = 0;
  for (size_t row = 0; row < rows; ++row) sum += static_cast<int64_t>(values[row]);
  return static_cast<int64_t>(sum);
}

int64_t SumImpl(const Vector& values) {
  switch (values.physical()) {
    case Physical::kInt8:
      return SumOf(values.data<int8_t>(), values.size());
    case Physical::kInt16:
      return SumOf(values.data<int16_t>(), values.size());
    case Physical::kInt32:
      return SumOf(values.data<int32_t>(), values.size());
    default:
      return SumOf(values.data<int64_t>(), values.size());
  }
}

template <class T>
hn::Vec<Tag<int64_t>> LoadWide(const T* values) {
  const Tag<int64_t> d;
  if constexpr (sizeof(T) == sizeof(int64_t)) {
    return hn::LoadU(d, values);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, Tag<int64_t>>(), values));
  }
}

template <class T>
void SumFourGroups(const T* values, const int32_t* groups, size_t rows, int64_t first, int64_t* sums) {
  const Tag<int64_t> d;
  auto sum0 = hn::Zero(d);
  auto sum1 = sum0;
  auto sum2 = sum0;
  auto sum3 = sum0;
  size_t row = 0;
  for (; row + hn::Lanes(d) <= rows; row += hn::Lanes(d)) {
    const auto group = LoadWide(groups + row);
    const auto value = LoadWide(values + row);
    sum0 = hn::MaskedAddOr(sum0, hn::Eq(group, hn::Set(d, first)), sum0, value);
    sum1 = hn::MaskedAddOr(sum1, hn::Eq(group, hn::Set(d, first + 1)), sum1, value);
    sum2 = hn::MaskedAddOr(sum2, hn::Eq(group, hn::Set(d, first + 2)), sum2, value);
    sum3 = hn::MaskedAddOr(sum3, hn::Eq(group, hn::Set(d, first + 3)), sum3, value);
  }
  sums[first] = hn::ReduceSum(d, sum0);
  sums[first + 1] = hn::ReduceSum(d, sum1);
  sums[first + 2] = hn::ReduceSum(d, sum2);
  sums[first + 3] = hn::ReduceSum(d, sum3);
  for (; row < rows; ++row) {
    if (groups[row] >= first && groups[row] < first + 4) sums[groups[row]] += values[row];
  }
}

void SumFewGroupsImpl(const Vector& values, const uint32_t* groups, size_t group_count, int64_t* sums) {
  const auto* ids = reinterpret_cast<const int32_t*>(groups);
  int64_t found[kFewGroups];
  for (size_t first = 0; first < group_count; first += 4) {
    if (values.physical() == Physical::kInt32) {
      SumFourGroups(values.data<int32_t>(), ids, values.size(), first, found);
    } else {
      SumFourGroups(values.data<int64_t>(), ids, values.size(), first, found);
    }
  }
  for (size_t group = 0; group < group_count; ++group) sums[group] += found[group];
}

void CountFewGroupsImpl(Selection groups, size_t group_count, int64_t* counts) {
  const uint32_t* ids = groups.data();
  const size_t rows = groups.size();
  for (uint32_t group = 0; group < group_count; ++group) {
    uint32_t count = 0;
    for (size_t row = 0; row < rows; ++row) count += ids[row] == group ? 1 : 0;
    counts[group] += count;
  }
}

void AppendDigitsImpl(const uint32_t* HWY_RESTRICT values, const uint8_t* HWY_RESTRICT valid, size_t rows,
                      uint32_t first, uint32_t radix, uint32_t* HWY_RESTRICT codes) {
  if (valid == nullptr) {
    for (size_t row = 0; row < rows; ++row) codes[row] = (codes[row] * radix) + (values[row] - first);
    return;
  }
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t digit = values[row] - first;
    codes[row] = (codes[row] * radix) + (valid[row] != 0 ? digit : radix - 1);
  }
}

uint32_t LookUpImpl(const uint32_t* HWY_RESTRICT table, Selection indexes, uint32_t* HWY_RESTRICT out) {
  const size_t rows = indexes.size();
  const uint32_t* HWY_RESTRICT index = indexes.data();
#pragma GCC unroll 4
  for (size_t row = 0; row < rows; ++row) out[row] = table[index[row]];
  return static_cast<uint32_t>(BoundsOf<uint32_t>(out, rows).max);
}

void HashWordsImpl(const uint64_t* words, size_t rows, uint64_t* hashes) {
  const Tag<uint64_t> d;
  const auto multiplier = hn::Set(d, kHashMultiplier);
  for (size_t row = 0; row < rows; row += hn::Lanes(d)) {
    auto word = hn::LoadU(d, words + row);
    word = hn::Mul(hn::Xor(word, hn::ShiftRight<32>(word)), multiplier);
    word = hn::Mul(hn::Xor(word, hn::ShiftRight<32>(word)), multiplier);
    hn::StoreU(hn::Xor(word, hn::ShiftRight<32>(word)), d, hashes + row);
  }
}

void CombineHashesImpl(uint64_t* HWY_RESTRICT hashes, const uint64_t* HWY_RESTRICT next, size_t rows) {
  for (size_t row = 0; row < rows; ++row) hashes[row] = firn::CombineHashes(hashes[row], next[row]);
}

}  // namespace
}  // namespace firn::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace firn::kernels {

HWY_EXPORT(ConvertWidthImpl);
void ConvertWidth(const void* values, Physical from, size_t rows, void* out, Physical to) {
  HWY_DYNAMIC_DISPATCH(ConvertWidthImpl)(values, from, rows, out, to);
}

HWY_EXPORT(FindBoundsImpl);
Bounds FindBounds(const void* values, Physical width, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(FindBoundsImpl)(values, width, rows);
}

HWY_EXPORT(ComputeImpl);
void Compute(Operation operation, const Vector& a, const Vector& b, void* out) {
  HWY_DYNAMIC_DISPATCH(ComputeImpl)(operation, a, b, out);
}

HWY_EXPORT(SumImpl);
int64_t Sum(const Vector& values) { return HWY_DYNAMIC_DISPATCH(SumImpl)(values); }

HWY_EXPORT(SumFewGroupsImpl);
void SumFewGroups(const Vector& values, const uint32_t* groups, size_t group_count, int64_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumFewGroupsImpl)(values, groups, group_count, sums);
}

HWY_EXPORT(CountFewGroupsImpl);
void CountFewGroups(Selection groups, size_t group_count, int64_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountFewGroupsImpl)(groups, group_count, counts);
}

HWY_EXPORT(AppendDigitsImpl);
void AppendDigits(const uint32_t* values, const uint8_t* valid, size_t rows, uint32_t first, uint32_t radix,
                  uint32_t* codes) {
  HWY_DYNAMIC_DISPATCH(AppendDigitsImpl)(values, valid, rows, first, radix, codes);
}

HWY_EXPORT(LookUpImpl);
uint32_t LookUp(const uint32_t* table, Selection indexes, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(LookUpImpl)(table, indexes, out);
}

HWY_EXPORT(HashWordsImpl);
void HashWords(const uint64_t* words, size_t rows, uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(HashWordsImpl)(words, rows, hashes);
}

HWY_EXPORT(CombineHashesImpl);
void CombineHashes(uint64_t* hashes, const uint64_t* next, size_t rows) {
  HWY_DYNAMIC_DISPATCH(CombineHashesImpl)(hashes, next, rows);
}

}  // namespace firn::kernels
#endif
