#include "services/upkeep/row_places.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "data/vector_builder.h"

namespace firn {
namespace {

constexpr size_t kLongestQuantile = 64;

int BitsPerKey(size_t keys) { return std::min(10, static_cast<int>(60 / keys)); }

/// J. Skilling's method ("Programming the Hilbert curve", 2004). Overwrites `point`.
int64_t DistanceAlongCurve(std::span<uint32_t> point, int bits) {
  uint64_t gray = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    const uint32_t finer = (1U << bit) - 1;
    for (uint32_t& coordinate : point) {
      const uint32_t upper_half = (coordinate >> bit) & 1;
      gray = (gray << 1) | upper_half;
      // Reflects or turns the rest of the point, to suit the half that it lies in.
      const uint32_t change = upper_half == 1 ? finer : (point[0] ^ coordinate) & finer;
      point[0] ^= change;
      if (upper_half == 0) coordinate ^= change;
    }
  }
  for (int shift = 1; shift < 64; shift *= 2) gray ^= gray >> shift;
  return static_cast<int64_t>(gray);
}

/// For each row of `key`, how many of `quantiles` are at or below it.
std::vector<uint32_t> Ranks(const Vector& key, const std::vector<Value>& quantiles) {
  VectorBuilder builder(key.representation(), quantiles.size());
  for (const Value& quantile : quantiles) builder.Append(quantile);
  const Vector bounds = builder.Finish();
  std::vector<uint32_t> ranks(key.size());
  for (size_t row = 0; row < key.size(); ++row) {
    for (size_t step = (bounds.size() + 1) / 2; step > 0; step /= 2) {
      if (CompareRows(bounds, ranks[row] + step - 1, key, row) <= 0) ranks[row] += step;
    }
  }
  return ranks;
}

}  // namespace

int CompareRows(const Vector& left, size_t left_row, const Vector& right, size_t right_row) {
  const bool left_null = left.IsNull(left_row);
  const bool right_null = right.IsNull(right_row);
  if (left_null || right_null) return static_cast<int>(left_null) - static_cast<int>(right_null);
  if (left.physical() == Physical::kString) return left.StringAt(left_row).Compare(right.StringAt(right_row));
  if (left.physical() == Physical::kDouble) {
    return CompareDoubles(left.DoubleAt(left_row), right.DoubleAt(right_row));
  }
  const Int128 a = left.IntegerAt(left_row);
  const Int128 b = right.IntegerAt(right_row);
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

std::vector<uint32_t> SortedRowNumbers(const Vector& places) {
  std::vector<uint32_t> rows(places.size());
  std::ranges::iota(rows, 0);
  std::ranges::stable_sort(rows,
                           [&](uint32_t a, uint32_t b) { return CompareRows(places, a, places, b) < 0; });
  return rows;
}

HilbertCurve::HilbertCurve(const Batch& sample) {
  const size_t cells = size_t{1} << BitsPerKey(sample.columns.size());
  for (const Vector& key : sample.columns) {
    const std::vector<uint32_t> rows = SortedRowNumbers(key);
    std::vector<Value>& quantiles = quantiles_.emplace_back();
    for (size_t cell = 1; cell < cells; ++cell) {
      Value value = key.ValueAt(rows[cell * rows.size() / cells]);
      if (value.is_string()) value = Value::String(value.string().substr(0, kLongestQuantile));
      quantiles.push_back(std::move(value));
    }
  }
}

Vector HilbertCurve::Places(std::span<const Vector> keys) const {
  FIRN_CHECK(keys.size() == quantiles_.size());
  std::vector<std::vector<uint32_t>> ranks;
  ranks.reserve(keys.size());
  for (size_t key = 0; key < keys.size(); ++key) ranks.push_back(Ranks(keys[key], quantiles_[key]));
  Buffer<int64_t> places(keys.front().size());
  std::vector<uint32_t> point(keys.size());
  for (size_t row = 0; row < places.size(); ++row) {
    for (size_t key = 0; key < keys.size(); ++key) point[key] = ranks[key][row];
    places[row] = DistanceAlongCurve(point, BitsPerKey(keys.size()));
  }
  return Vector::Integers(std::move(places));
}

}  // namespace firn
