#include "results/result_set.h"

#include <algorithm>
#include <utility>

#include "data/vector_builder.h"

namespace firn {

ResultSet ResultSet::Status(std::string message, std::string column) {
  ResultBuilder result({{std::move(column)}});
  result.AddRow({Value::String(std::move(message))});
  return std::move(result).Finish();
}

size_t ResultSet::rows() const {
  size_t total = 0;
  for (const Batch& batch : batches) total += batch.rows;
  return total;
}

std::vector<Batch> ResultSet::Slice(size_t offset, size_t count) const {
  std::vector<Batch> parts;
  for (const Batch& batch : batches) {
    if (count == 0) break;
    if (offset >= batch.rows) {
      offset -= batch.rows;
      continue;
    }
    const size_t taken = std::min(count, batch.rows - offset);
    parts.push_back(taken == batch.rows ? batch : batch.Slice(offset, taken));
    offset = 0;
    count -= taken;
  }
  FIRN_CHECK(count == 0);
  return parts;
}

Value ResultSet::ValueAt(size_t row, size_t column) const {
  for (const Batch& batch : batches) {
    if (row < batch.rows) return batch.columns[column].ValueAt(row);
    row -= batch.rows;
  }
  FIRN_UNREACHABLE();
}

void ResultBuilder::AddRow(std::vector<Value> row) {
  FIRN_CHECK(row.size() == columns_.size());
  rows_.push_back(std::move(row));
}

ResultSet ResultBuilder::Finish() && {
  ResultSet result{std::move(columns_)};
  if (rows_.empty()) return result;
  Batch batch{.rows = rows_.size()};
  for (size_t column = 0; column < result.columns.size(); ++column) {
    VectorBuilder values(result.columns[column].type, rows_.size());
    for (const std::vector<Value>& row : rows_) values.Append(row[column]);
    batch.columns.push_back(values.Finish());
  }
  result.batches.push_back(std::move(batch));
  return result;
}

}  // namespace firn
