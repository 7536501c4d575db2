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

std::vector<Chunk> CutIntoChunks(const std::vector<ResultColumn>& columns, const Batch& batch, size_t bytes) {
  std::vector<size_t> row_bytes;
  MeasureRows(columns, batch, row_bytes);
  std::vector<Chunk> chunks;
  for (size_t row = 0; row < batch.rows;) {
    Chunk chunk{.range = {row}};
    for (; row < batch.rows && chunk.bytes < bytes; ++row) chunk.bytes += row_bytes[row];
    chunk.range.rows = row - chunk.range.offset;
    chunks.push_back(chunk);
  }
  return chunks;
}

}  // namespace firn
