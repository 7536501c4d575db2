#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/binder/inputs.h"

namespace firn::binder {

/// Columns in order, and by name.
class ColumnList {
 public:
  ColumnList() = default;
  explicit ColumnList(const std::vector<NamedColumn>& columns);

  void Add(const NamedColumn& column);
  const std::vector<NamedColumn>& all() const { return columns_; }
  /// Null if none has the name. Throws errors::kAmbiguousColumn if several have.
  const NamedColumn* Find(const std::string& name, SourcePosition position) const;

 private:
  static constexpr size_t kSeveral = SIZE_MAX;

  std::vector<NamedColumn> columns_;
  std::unordered_map<std::string, size_t> by_name_;
};

/// One item of a FROM clause.
struct ScopeTable {
  std::vector<std::string> name;  ///< Its alias, or its database, schema and name, or nothing.
  ColumnList columns;
  decltype(ExternalTable::by_name) by_name;
  decltype(ExternalTable::by_expression) by_expression;
  std::optional<Column> row_number;  ///< Of a GENERATOR, from 0.
};

/// The columns that a FROM clause offers, and their names.
class Scope {
 public:
  Scope() = default;
  explicit Scope(ScopeTable table);

  /// Adds the tables of `right` after these. Throws errors::kDuplicateAlias.
  void Append(Scope right, SourcePosition position);
  /// Replaces what `*` and unqualified names see, as USING does.
  void SetColumns(ColumnList columns) { columns_ = std::move(columns); }

  const ColumnList& columns() const { return columns_; }
  const std::vector<ScopeTable>& tables() const { return tables_; }

  /// Whether some table adds columns to its plan as they are named.
  bool HasLazyColumns() const;

  /// These throw errors::kAmbiguousColumn, and give nothing where there is no match.
  std::optional<Column> Find(const ast::Name& name) const;
  const ScopeTable* FindTable(const ast::Name& qualifier) const;
  const ScopeTable* FindTable(const ast::PositionRef& reference) const;

  /// "TABLE.COLUMN", for an error.
  std::string Describe(ColumnId column) const;

 private:
  std::vector<ScopeTable> tables_;
  ColumnList columns_;
};

/// The name as errors show it.
Error InvalidIdentifier(const ast::Name& name);
Error InvalidIdentifier(const ast::Identifier& name);
Error AmbiguousColumn(std::string_view name, SourcePosition position);

}  // namespace firn::binder
