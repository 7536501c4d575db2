#include "services/scripting/result_reader.h"

#include <utility>

#include "results/stored_chunk.h"

namespace firn {

ResultReader::ResultReader(std::shared_ptr<Query> query, ObjectStore& store)
    : query_(std::move(query)), store_(&store), part_(query_->result().rows) {}

std::optional<std::vector<Value>> ResultReader::Next() {
  const std::vector<ResultChunk>& chunks = query_->result().chunks;
  while (row_ == part_.rows()) {
    if (next_chunk_ == chunks.size()) return std::nullopt;
    const std::string& key = chunks[next_chunk_++].key;
    part_ = DecodeChunk(store_->ReadAll(key), key);
    row_ = 0;
  }
  std::vector<Value> row;
  row.reserve(columns().size());
  for (size_t column = 0; column < columns().size(); ++column) row.push_back(part_.ValueAt(row_, column));
  ++row_;
  return row;
}

}  // namespace firn
