#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "services/query.h"
#include "storage/object_store.h"

namespace firn {

/// Reads the result of a query that has succeeded a row at a time, with one chunk in memory.
class ResultReader {
 public:
  /// `store` must outlive this.
  ResultReader(std::shared_ptr<Query> query, ObjectStore& store);

  const std::shared_ptr<Query>& query() const { return query_; }
  const std::vector<ResultColumn>& columns() const { return query_->result().rows.columns; }
  /// None after the last.
  std::optional<std::vector<Value>> Next();

 private:
  std::shared_ptr<Query> query_;
  ObjectStore* store_;
  ResultSet part_;
  size_t row_ = 0;
  size_t next_chunk_ = 0;
};

}  // namespace firn
