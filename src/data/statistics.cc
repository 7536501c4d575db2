#include "data/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "data/hash.h"
#include "data/masks.h"
#include "data/vector.h"

namespace firn {
namespace {

// 512 registers: a standard error under 5%, for each column of each file.
constexpr int kRegisterBits = 9;
constexpr size_t kRegisters = size_t{1} << kRegisterBits;

constexpr size_t kLongestBound = 64;

/// `values` without NULLs, and with each dictionary entry or constant once.
Vector Representatives(const Vector& values) {
  if (values.is_constant()) return values.Slice(0, values.IsNull(0) || values.size() == 0 ? 0 : 1).Flatten();
  Vector present =
      values.may_have_nulls() ? values.Take(View(Select(ValidMask(values)))).WithoutValidity() : values;
  if (!present.is_dictionary() || present.entries()->size() > present.size()) return present.Flatten();
  const Mask used = Mask::Zeroed(present.entries()->size());
  const Vector codes = present.codes().ToWidth(Physical::kInt32);
  for (size_t row = 0; row < codes.size(); ++row) used[codes.data<int32_t>()[row]] = 1;
  return present.entries()->Take(View(Select(used)));
}

/// A short string at or above `text`; NULL if there is none.
Value UpperBound(std::string_view text) {
  if (text.size() <= kLongestBound) return Value::String(std::string(text));
  std::string bound(text.substr(0, kLongestBound));
  // Only an ASCII byte is raised, so that text stays valid UTF-8.
  while (!bound.empty() && static_cast<uint8_t>(bound.back()) >= 0x7F) bound.pop_back();
  if (bound.empty()) return {};
  ++bound.back();
  return Value::String(std::move(bound));
}

Value LowerBound(std::string_view text) {
  size_t size = std::min(text.size(), kLongestBound);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return Value::String(std::string(text.substr(0, size)));
}

}  // namespace

void DistinctSketch::Add(const Vector& values) {
  const Vector present = Representatives(values);
  registers_.resize(kRegisters);
  const Buffer<uint64_t> hashes(kBatchRows);
  char* registers = registers_.data();
  for (size_t first = 0; first < present.size(); first += kBatchRows) {
    const size_t rows = std::min(kBatchRows, present.size() - first);
    HashVector(present.Slice(first, rows), hashes.data());
    for (const uint64_t hash : std::span(hashes.data(), rows)) {
      const auto rank = static_cast<char>(std::countr_zero(hash | (uint64_t{1} << (64 - kRegisterBits))) + 1);
      char& slot = registers[hash >> (64 - kRegisterBits)];
      if (rank > slot) slot = rank;
    }
  }
}

void DistinctSketch::Merge(const DistinctSketch& other) {
  if (other.registers_.size() != kRegisters) return;
  registers_.resize(kRegisters);
  std::ranges::transform(registers_, other.registers_, registers_.begin(),
                         [](char a, char b) { return std::max(a, b); });
}

double DistinctSketch::Estimate() const {
  if (registers_.empty()) return 0;
  double harmonic = 0;
  double empty = 0;
  for (const char rank : registers_) {
    harmonic += 1.0 / static_cast<double>(uint64_t{1} << rank);
    empty += rank == 0 ? 1 : 0;
  }
  constexpr double kCount = kRegisters;
  const double estimate = 0.7213 / (1 + (1.079 / kCount)) * kCount * kCount / harmonic;
  return estimate <= 2.5 * kCount && empty > 0 ? kCount * std::log(kCount / empty) : estimate;
}

ColumnRange ColumnRange::Of(const Vector& values) {
  ColumnRange range{.rows = values.size()};
  if (values.may_have_nulls()) range.nulls = values.size() - Select(ValidMask(values)).size();
  Vector present = Representatives(values);
  const size_t count = present.size();
  if (count == 0) return range;
  if (present.physical() == Physical::kString) {
    const auto [low, high] =
        std::ranges::minmax_element(std::span(present.data<StringRef>(), count),
                                    [](const StringRef& a, const StringRef& b) { return a.Compare(b) < 0; });
    range.min = LowerBound(low->view());
    range.max = UpperBound(high->view());
    if (range.max.is_null()) range.min = {};
  } else if (present.physical() == Physical::kDouble) {
    const auto [low, high] = std::ranges::minmax(std::span(present.data<double>(), count),
                                                 [](double a, double b) { return CompareDoubles(a, b) < 0; });
    range.min = Value::Double(low);
    range.max = Value::Double(high);
  } else {
    const Bounds bounds = std::move(present).WithTightBounds().bounds();
    range.min = Value::Integer(bounds.min);
    range.max = Value::Integer(bounds.max);
  }
  return range;
}

void ColumnRange::Merge(const ColumnRange& other) {
  if (nulls == rows) {
    min = other.min;
    max = other.max;
  } else if (other.nulls < other.rows) {
    if (min.is_null() || other.min.is_null() || max.is_null() || other.max.is_null()) {
      min = max = {};
    } else {
      if (other.min.Compare(min) < 0) min = other.min;
      if (other.max.Compare(max) > 0) max = other.max;
    }
  }
  nulls += other.nulls;
  rows += other.rows;
}

const FieldStatistics* FileMetadata::Find(FieldId field) const {
  const auto found = std::ranges::lower_bound(fields, field, {}, &FieldStatistics::field);
  return found != fields.end() && found->field == field ? &*found : nullptr;
}

}  // namespace firn
