#include "results/chunks.h"

#include <algorithm>

namespace firn {
namespace {

constexpr size_t kCellPunctuation = 5;

/// The most characters of a value that is not held as a string.
size_t MaxCharacters(const Type& type, const Vector& values) {
  if (type.id == TypeId::kFloat) return 24;
  if (type.id == TypeId::kTime || type.is_timestamp()) return 31;
  const size_t digits = (ByteWidth(values.physical()) * 5 / 2) + 1;
  return std::max<size_t>(digits, type.scale + 1) + 2;
}

/// Sets each row's bytes.
void MeasureRows(const std::vector<ResultColumn>& columns, const Batch& batch, std::vector<size_t>& bytes) {
  bytes.assign(batch.rows, 0);
  size_t fixed = 0;
  for (size_t column = 0; column < columns.size(); ++column) {
    const Type& type = columns[column].type;
    fixed += kCellPunctuation;
    if (type.representation() != Representation::kString) {
      fixed += MaxCharacters(type, batch.columns[column]);
      continue;
    }
    const Vector flat = batch.columns[column].Flatten();
    const auto* strings = flat.data<StringRef>();
    // Indented JSON is about this much longer than its encoding.
    constexpr size_t kJsonExpansion = 3;
    size_t expansion = type.id == TypeId::kBinary ? 2 : 1;
    if (type.is_semi_structured()) expansion = kJsonExpansion;
    for (size_t row = 0; row < batch.rows; ++row) bytes[row] += strings[row].size() * expansion;
  }
  for (size_t& row_bytes : bytes) row_bytes += fixed;
}

}  // namespace

std::vector<Chunk> CutIntoChunks(const ResultSet& result, size_t first_bytes, size_t most_bytes) {
  std::vector<Chunk> chunks(1);
  size_t limit = first_bytes;
  std::vector<size_t> bytes;
  for (const Batch& batch : result.batches) {
    if (batch.rows == 0) continue;
    MeasureRows(result.columns, batch, bytes);
    for (const size_t row_bytes : bytes) {
      if (chunks.back().bytes >= limit) {
        const RowRange full = chunks.back().range;
        chunks.push_back({.range = {full.offset + full.rows}});
        limit = std::min(limit * 2, most_bytes);
      }
      ++chunks.back().range.rows;
      chunks.back().bytes += row_bytes;
    }
  }
  return chunks;
}

}  // namespace firn
