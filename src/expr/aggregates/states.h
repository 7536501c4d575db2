#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "data/vector.h"

/// Pieces that accumulators share.
namespace firn {

/// Calls `visit(row)` for each row of `values`, flat or a dictionary, that is not NULL.
template <class Visit>
void ForEachPresent(const Vector& values, Visit visit) {
  const size_t rows = values.size();
  if (const uint8_t* valid = values.validity()) {
    for (size_t row = 0; row < rows; ++row) {
      if (valid[row] != 0) visit(row);
    }
  } else {
    for (size_t row = 0; row < rows; ++row) visit(row);
  }
}

/// Which groups have had a value. Free once all have.
class SeenGroups {
 public:
  void Resize(size_t groups) {
    unseen_ += groups - seen_.size();
    seen_.resize(groups);
  }
  bool Has(size_t group) const { return seen_[group] != 0; }
  void Mark(size_t group) {
    unseen_ -= seen_[group] ^ 1;
    seen_[group] = 1;
  }
  void Mark(const Vector& values, Selection groups) {
    if (unseen_ == 0) return;
    uint8_t* seen = seen_.data();
    const uint32_t* group = groups.data();
    size_t found = 0;
    if (const uint8_t* valid = values.validity()) {
      for (size_t row = 0; row < groups.size(); ++row) found += Raise(seen[group[row]], valid[row]);
    } else {
      for (size_t row = 0; row < groups.size(); ++row) found += Raise(seen[group[row]], 1);
    }
    unseen_ -= found;
  }
  void Merge(const SeenGroups& other, Selection from, Selection to) {
    uint8_t* seen = seen_.data();
    const uint8_t* seen_there = other.seen_.data();
    size_t found = 0;
    for (size_t i = 0; i < from.size(); ++i) found += Raise(seen[to[i]], seen_there[from[i]]);
    unseen_ -= found;
  }
  /// `results`, of the groups from `first`, with NULL for those that had no value.
  Vector NullIfUnseen(Vector results, size_t first) const {
    if (unseen_ == 0) return results;
    Buffer<uint8_t> validity(results.size());
    std::copy_n(seen_.data() + first, results.size(), validity.data());
    return std::move(results).WithValidity(std::move(validity));
  }

 private:
  /// 1 if that changed the flag.
  static size_t Raise(uint8_t& flag, uint8_t value) { return value & ~std::exchange(flag, flag | value); }

  std::vector<uint8_t> seen_;
  size_t unseen_ = 0;
};

/// An integer for each group: 64 bits, until one needs more.
class IntegerStates {
 public:
  size_t size() const { return is_wide_ ? wide_.size() : narrow_.size(); }
  size_t ByteSize() const {
    return (wide_.capacity() * sizeof(Int128)) + (narrow_.capacity() * sizeof(int64_t));
  }
  void Resize(size_t groups) { is_wide_ ? wide_.resize(groups) : narrow_.resize(groups); }

  bool is_wide() const { return is_wide_; }
  void Widen() {
    if (std::exchange(is_wide_, true)) return;
    wide_.assign(narrow_.begin(), narrow_.end());
    narrow_ = std::vector<int64_t>();
  }
  int64_t* narrow() { return narrow_.data(); }
  Int128* wide() { return wide_.data(); }
  Int128 At(size_t group) const { return is_wide_ ? wide_[group] : narrow_[group]; }

  Vector ToVector(size_t first, size_t count) const {
    const auto copy = [&]<class T>(const std::vector<T>& states) {
      Buffer<T> values(count);
      std::copy_n(states.data() + first, count, values.data());
      const Vector vector = Vector::Integers(std::move(values));
      return vector.ToWidth(NarrowestFor(vector.bounds()));
    };
    return is_wide_ ? copy(wide_) : copy(narrow_);
  }

 private:
  bool is_wide_ = false;
  std::vector<int64_t> narrow_;
  std::vector<Int128> wide_;
};

inline Vector DoublesToVector(const std::vector<double>& states, size_t first, size_t count) {
  Buffer<double> values(count);
  std::copy_n(states.data() + first, count, values.data());
  return Vector::Doubles(std::move(values));
}

}  // namespace firn
