#pragma once

#include <optional>

#include "compiler/binder/context.h"

namespace firn::binder {

/// Binds a CTE that reads itself.
class RecursiveTable {
 public:
  /// Whether `table` is a union with a branch, other than the first, that has its name in a FROM clause.
  static bool Describes(const ast::CommonTable& table);

  /// `environment` is that of the CTE's query.
  RecursiveTable(const ast::CommonTable& table, const Environment& environment)
      : table_(table), environment_(environment), context_(environment.context) {}

  Relation Bind();
  /// What the CTE's own name means while Bind runs; nothing in the anchor.
  std::optional<Relation> ReadSelf();

 private:
  Relation BindBranches(bool recursive, const Environment& environment) const;
  /// Makes the columns' types hold the values of `step` too. Returns whether they changed.
  bool WidenFor(const Relation& step);
  std::vector<ExprPtr> Converted(const Relation& branch) const;

  const ast::CommonTable& table_;
  const Environment& environment_;
  BindContext& context_;
  uint32_t working_table_ = 0;
  std::vector<NamedColumn> columns_;
};

}  // namespace firn::binder
