#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/fields.h"
#include "data/type.h"
#include "data/value.h"
#include "data/vector.h"

namespace firn {

struct ResultColumn {
  std::string name;
  Type type = Type::Text();
  bool nullable = true;
  /// The table that the column comes straight from; empty for one that is computed.
  std::string database;
  std::string schema;
  std::string table;
  FIRN_FIELDS(name, type, nullable, database, schema, table)
};

/// What a statement returns, in its exact types, whichever client asked.
struct ResultSet {
  std::vector<ResultColumn> columns;
  /// In order, each with a vector for every column. There may be none, and any may be empty.
  std::vector<Batch> batches;

  /// One row of one text column, as DDL answers.
  static ResultSet Status(std::string message, std::string column = "status");

  size_t rows() const;
  /// `count` rows from `offset` on, sharing the memory, in batches none of which is empty.
  /// Requires: those rows exist.
  std::vector<Batch> Slice(size_t offset, size_t count) const;
  /// One cell: for cold paths.
  Value ValueAt(size_t row, size_t column) const;
};

/// Builds a small result, such as SHOW's, a row at a time:
///
///     ResultBuilder result({{"name"}, {"rows", Type::Number()}});
///     result.AddRow({Value::String("T"), Value::Integer(3)});
///     return std::move(result).Finish();
class ResultBuilder {
 public:
  explicit ResultBuilder(std::vector<ResultColumn> columns) : columns_(std::move(columns)) {}

  /// Requires: a value for each column, NULL or held as data/type.h says for its type.
  void AddRow(std::vector<Value> row);

  ResultSet Finish() &&;

 private:
  std::vector<ResultColumn> columns_;
  std::vector<std::vector<Value>> rows_;
};

}  // namespace firn
