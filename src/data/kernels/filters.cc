#include "data/kernels/filters.h"

#include <type_traits>

#include "data/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/kernels/filters.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace firn::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, kBufferPadding / sizeof(T)>;

// The plain loops here are vectorized by the compiler, for each instruction set in turn.
template <class T>
void KeepInRangeAt(const T* HWY_RESTRICT values, size_t rows, T low, T high, uint8_t* HWY_RESTRICT mask) {
  const T span = high - low;
  for (size_t row = 0; row < rows; ++row) mask[row] &= static_cast<T>(values[row] - low) <= span ? 1 : 0;
}

void KeepInRangeImpl(const Vector& values, int64_t low, int64_t high, uint8_t* mask) {
  const size_t rows = values.size();
  switch (values.physical()) {
    case Physical::kInt8:
      return KeepInRangeAt<uint8_t>(values.data<uint8_t>(), rows, low, high, mask);
    case Physical::kInt16:
      return KeepInRangeAt<uint16_t>(values.data<uint16_t>(), rows, low, high, mask);
    case Physical::kInt32:
      return KeepInRangeAt<uint32_t>(values.data<uint32_t>(), rows, low, high, mask);
    default:
      return KeepInRangeAt<uint64_t>(values.data<uint64_t>(), rows, low, high, mask);
  }
}

template <class T, bool kLess>
void TestAt(const T* HWY_RESTRICT a, const T* HWY_RESTRICT b, size_t rows, uint8_t* HWY_RESTRICT mask) {
  for (size_t row = 0; row < rows; ++row) mask[row] = (kLess ? a[row] < b[row] : a[row] == b[row]) ? 1 : 0;
}

template <bool kLess>
void Test(const Vector& a, const Vector& b, uint8_t* mask) {
  switch (a.physical()) {
    case Physical::kInt8:
      return TestAt<int8_t, kLess>(a.data<int8_t>(), b.data<int8_t>(), a.size(), mask);
    case Physical::kInt16:
      return TestAt<int16_t, kLess>(a.data<int16_t>(), b.data<int16_t>(), a.size(), mask);
    case Physical::kInt32:
      return TestAt<int32_t, kLess>(a.data<int32_t>(), b.data<int32_t>(), a.size(), mask);
    default:
      return TestAt<int64_t, kLess>(a.data<int64_t>(), b.data<int64_t>(), a.size(), mask);
  }
}

void TestEqualImpl(const Vector& a, const Vector& b, uint8_t* mask) { Test<false>(a, b, mask); }
void TestLessImpl(const Vector& a, const Vector& b, uint8_t* mask) { Test<true>(a, b, mask); }

void AndMasksImpl(uint8_t* HWY_RESTRICT mask, const uint8_t* HWY_RESTRICT other, size_t rows) {
  for (size_t row = 0; row < rows; ++row) mask[row] &= other[row];
}

size_t CountMaskImpl(const uint8_t* mask, size_t rows) {
  const Tag<uint8_t> d;
  size_t count = 0;
  size_t row = 0;
  for (; row + hn::Lanes(d) <= rows; row += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::Ne(hn::LoadU(d, mask + row), hn::Zero(d)));
  }
  for (; row < rows; ++row) count += mask[row];
  return count;
}

template <class D>
hn::Mask<D> LoadMask(D d, const uint8_t* mask) {
  const auto bytes = hn::LoadU(hn::Rebind<uint8_t, D>(), mask);
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::Ne(bytes, hn::Zero(d));
  } else {
    return hn::Ne(hn::PromoteTo(d, bytes), hn::Zero(d));
  }
}

// Compressing in a register and storing it whole is much faster on some processors than a compressing store.
template <class D>
size_t Append(D d, hn::Vec<D> values, hn::Mask<D> keep, hn::TFromD<D>* out) {
  if constexpr (HWY_TARGET <= HWY_AVX3_DL) {
    hn::StoreU(hn::Compress(values, keep), d, out);
    return hn::CountTrue(d, keep);
  } else {
    return hn::CompressStore(values, keep, d, out);
  }
}

size_t MaskToSelectionImpl(const uint8_t* mask, size_t rows, uint32_t* selection) {
  const Tag<uint32_t> d;
  const auto step = hn::Set(d, hn::Lanes(d));
  auto numbers = hn::Iota(d, 0);
  size_t count = 0;
  size_t row = 0;
  for (; row + hn::Lanes(d) <= rows; row += hn::Lanes(d), numbers = hn::Add(numbers, step)) {
    count += Append(d, numbers, LoadMask(d, mask + row), selection + count);
  }
  for (; row < rows; ++row) {
    selection[count] = row;
    count += mask[row];
  }
  return count;
}

template <class T>
void CompressAt(const void* data, const uint8_t* mask, size_t rows, void* destination) {
  const Tag<T> d;
  const auto* values = static_cast<const T*>(data);
  auto* out = static_cast<T*>(destination);
  size_t row = 0;
  for (; row + hn::Lanes(d) <= rows; row += hn::Lanes(d)) {
    out += Append(d, hn::LoadU(d, values + row), LoadMask(d, mask + row), out);
  }
  for (; row < rows; ++row) {
    *out = values[row];
    out += mask[row];
  }
}

void CompressImpl(const void* values, size_t element_bytes, const uint8_t* mask, size_t rows, void* out) {
  switch (element_bytes) {
    case 1:
      return CompressAt<uint8_t>(values, mask, rows, out);
    case 2:
      return CompressAt<uint16_t>(values, mask, rows, out);
    case 4:
      return CompressAt<uint32_t>(values, mask, rows, out);
    default:
      return CompressAt<uint64_t>(values, mask, rows, out);
  }
}

size_t SelectInBitmapImpl(const int32_t* values, size_t rows, int32_t first, uint32_t bit_count,
                          const uint64_t* bitmap, uint32_t* selection) {
  const Tag<uint32_t> d;
  const hn::RebindToSigned<Tag<uint32_t>> signed_d;
  const auto* keys = reinterpret_cast<const uint32_t*>(values);
  const auto* words = reinterpret_cast<const uint32_t*>(bitmap);
  const auto step = hn::Set(d, hn::Lanes(d));
  auto numbers = hn::Iota(d, 0);
  size_t count = 0;
  for (size_t row = 0; row < rows; row += hn::Lanes(d), numbers = hn::Add(numbers, step)) {
    const auto bit = hn::Min(hn::Sub(hn::LoadU(d, keys + row), hn::Set(d, first)), hn::Set(d, bit_count));
    const auto word = hn::GatherIndex(d, words, hn::BitCast(signed_d, hn::ShiftRight<5>(bit)));
    const auto set = hn::TestBit(hn::Shr(word, hn::And(bit, hn::Set(d, 31))), hn::Set(d, 1));
    count += Append(d, numbers, hn::And(set, hn::Lt(numbers, hn::Set(d, rows))), selection + count);
  }
  return count;
}

// These two are here for the processor's instruction that counts bits.
void CountBitsBeforeImpl(const uint64_t* bitmap, size_t words, uint32_t* counts) {
  uint32_t count = 0;
  for (size_t word = 0; word < words; ++word) {
    counts[word] = count;
    count += hwy::PopCount(bitmap[word]);
  }
  counts[words] = count;
}

void RankInBitmapImpl(const int32_t* values, Selection rows, int32_t first, const uint64_t* bitmap,
                      const uint32_t* counts, uint32_t* ranks) {
  for (const uint32_t row : rows) {
    const auto bit = static_cast<uint32_t>(values[row] - first);
    *ranks++ = counts[bit / 64] + hwy::PopCount(bitmap[bit / 64] & ((uint64_t{1} << (bit % 64)) - 1));
  }
}

}  // namespace
}  // namespace firn::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace firn::kernels {

HWY_EXPORT(KeepInRangeImpl);
void KeepInRange(const Vector& values, int64_t low, int64_t high, uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(KeepInRangeImpl)(values, low, high, mask);
}

HWY_EXPORT(TestEqualImpl);
void TestEqual(const Vector& a, const Vector& b, uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(TestEqualImpl)(a, b, mask);
}

HWY_EXPORT(TestLessImpl);
void TestLess(const Vector& a, const Vector& b, uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(TestLessImpl)(a, b, mask);
}

HWY_EXPORT(AndMasksImpl);
void AndMasks(uint8_t* mask, const uint8_t* other, size_t rows) {
  HWY_DYNAMIC_DISPATCH(AndMasksImpl)(mask, other, rows);
}

HWY_EXPORT(CountMaskImpl);
size_t CountMask(const uint8_t* mask, size_t rows) { return HWY_DYNAMIC_DISPATCH(CountMaskImpl)(mask, rows); }

HWY_EXPORT(MaskToSelectionImpl);
size_t MaskToSelection(const uint8_t* mask, size_t rows, uint32_t* selection) {
  return HWY_DYNAMIC_DISPATCH(MaskToSelectionImpl)(mask, rows, selection);
}

HWY_EXPORT(CompressImpl);
void Compress(const void* values, size_t element_bytes, const uint8_t* mask, size_t rows, void* out) {
  HWY_DYNAMIC_DISPATCH(CompressImpl)(values, element_bytes, mask, rows, out);
}

HWY_EXPORT(SelectInBitmapImpl);
size_t SelectInBitmap(const int32_t* values, size_t rows, int32_t first, uint32_t bit_count,
                      const uint64_t* bitmap, uint32_t* selection) {
  return HWY_DYNAMIC_DISPATCH(SelectInBitmapImpl)(values, rows, first, bit_count, bitmap, selection);
}

HWY_EXPORT(CountBitsBeforeImpl);
void CountBitsBefore(const uint64_t* bitmap, size_t words, uint32_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountBitsBeforeImpl)(bitmap, words, counts);
}

HWY_EXPORT(RankInBitmapImpl);
void RankInBitmap(const int32_t* values, Selection rows, int32_t first, const uint64_t* bitmap,
                  const uint32_t* counts, uint32_t* ranks) {
  HWY_DYNAMIC_DISPATCH(RankInBitmapImpl)(values, rows, first, bitmap, counts, ranks);
}

}  // namespace firn::kernels
#endif
