#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/binder/expression_binder.h"
#include "compiler/binder/from.h"
#include "plan/table_change.h"

namespace firn::binder {

/// The table whose rows an UPDATE, DELETE or MERGE changes.
struct ChangeTarget {
  ObjectPtr table;
  FromClause rows;
  /// Has no input yet, and neither deletes nor assigns anything.
  std::unique_ptr<TableChangeNode> change;
};

/// Adds no use: the privilege depends on what the statement does.
ChangeTarget BindChangeTarget(const ast::NamedTable& name, std::string_view verb,
                              const Environment& environment);

/// For each of the target's columns, the value that `assignments` give it, or null.
std::vector<ExprPtr> BindAssignments(const ChangeTarget& target, std::span<const ast::SetClause> assignments,
                                     ExpressionBinder& binder);

}  // namespace firn::binder
