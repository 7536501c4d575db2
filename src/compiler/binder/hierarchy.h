#pragma once

#include <cstdint>

#include "compiler/binder/expr_map.h"
#include "compiler/binder/from.h"
#include "compiler/optimizer/expr_facts.h"
#include "plan/recursion.h"

namespace firn::binder {

/// START WITH and CONNECT BY, as a recursion over the rows of a FROM clause.
class Hierarchy {
 public:
  /// Replaces the plan of `from` by one that offers the same columns, and gains more as they are asked for.
  Hierarchy(const ast::Select& select, FromClause& from, const Environment& environment);

  ExprPtr level() const { return level_; }
  /// PRIOR or CONNECT_BY_ROOT.
  ExprPtr BindMarked(const ast::Marked& marked);
  /// SYS_CONNECT_BY_PATH.
  ExprPtr BindPath(const ast::Call& call);

 private:
  /// What is being bound, and so which marks are allowed.
  enum class Stage : uint8_t { kOneRow, kConnecting, kSelecting };

  /// `columns` stand in `rows` for those of the FROM clause.
  PlanPtr Filtered(PlanPtr rows, const ast::Expr& condition, const optimizer::ColumnMap& columns);
  /// An expression over the columns of the FROM clause.
  ExprPtr BindOverRow(const ast::Expr& expr);
  /// Adds a column that is `at_root` for a root, and below that what `next` makes of the parent's value.
  ExprPtr Carry(const Column& column, ExprPtr at_root, FunctionRef<ExprPtr(const ExprPtr& parent)> next);

  const Environment& environment_;
  BindContext& context_;
  const Scope scope_;
  RecursionNode* recursion_ = nullptr;
  WorkingTableNode* parents_ = nullptr;
  optimizer::ColumnMap of_root_;
  optimizer::ColumnMap of_parent_;
  optimizer::ColumnMap of_child_;
  ExprPtr level_;
  Stage stage_ = Stage::kOneRow;
  // The columns that were carried for these, by their operands.
  ExprMap<ExprPtr> priors_;
  ExprMap<ExprPtr> roots_;
  ExprMap<ExprPtr> paths_;
};

}  // namespace firn::binder
