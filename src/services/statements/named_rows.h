#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/snapshot.h"
#include "results/result_set.h"

namespace firn {

/// Builds a listing with many columns, of which a row names those that it fills. The rest are NULL.
///
///     NamedRows rows("name rows:n created_on:t comment");
///     rows.Add({{"name", TextValue("T")}, {"rows", Value::Integer(3)}});
class NamedRows {
 public:
  using Cells = std::initializer_list<std::pair<std::string_view, Value>>;

  /// `columns` are names with spaces between. Each is text, or ends in `:n` for a number or `:t` for a time.
  explicit NamedRows(std::string_view columns);

  void Add(Cells cells);
  /// Fills more of the last row.
  void Extend(Cells cells);
  /// Also fills those of name, database_name, schema_name, created_on, owner, owner_role_type and comment
  /// that the listing has and `cells` leave out.
  void AddObject(const Snapshot& snapshot, const Object& object, Cells cells);

  ResultBuilder Builder() &&;

 private:
  /// Returns whether there is such a column.
  bool Fill(std::string_view column, Value value);

  std::vector<ResultColumn> columns_;
  std::vector<std::vector<Value>> rows_;
};

/// Empty for what the system owns.
std::string OwnerOf(const Snapshot& snapshot, const Object& object);

}  // namespace firn
