#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "compiler/binder/context.h"
#include "compiler/binder/expr_map.h"

namespace firn::binder {

/// The columns that one SELECT's expressions use beyond those of its FROM clause.
///
/// An expression cannot hold a subquery, so it holds a column that some operator has yet to compute. Where
/// that operator goes, below the grouping or above it, is settled only when a clause that uses the column is
/// planned: Attach then puts it on top of the plan so far.
class PendingColumns {
 public:
  struct Definition {
    PlanPtr node;                 ///< Lacks its first input. Null once attached.
    std::vector<ExprPtr> inputs;  ///< What `node` reads from that input.
    SourcePosition position;
  };

  explicit PendingColumns(BindContext& context) : context_(context) {}

  /// `definition.node` will compute `columns`.
  void Define(std::span<const Column> columns, Definition definition);
  /// A column or constant that equals `value`.
  ExprPtr Name(const ExprPtr& value, SourcePosition position);
  /// What `column` stands for if Name made it, or null.
  ExprPtr ValueOf(ColumnId column) const;
  /// Null unless `column` was defined here.
  Definition* Find(ColumnId column);

  /// Notes that the columns of `value` belong to an enclosing query, for which they are constants here.
  void NoteOuter(const Expr& value);
  bool IsOuter(ColumnId column) const { return outer_.contains(column); }

  /// The columns that `value` comes from in the end, none of them defined here.
  std::vector<ColumnId> Sources(const Expr& value) const;
  bool NeedsAttaching(const Expr& value) const;
  /// Extends `plan` to compute what `value` needs.
  void Attach(const Expr& value, PlanPtr& plan);
  /// Keeps the rows of `plan` where `condition` is TRUE. The terms without subqueries are tested first.
  void AttachFilter(const ExprPtr& condition, PlanPtr& plan);
  /// For after a grouping, which hides what was attached below it: Name gives new columns from now on.
  void ForgetNames() { names_.clear(); }

 private:
  BindContext& context_;
  std::vector<Definition> definitions_;
  std::unordered_map<ColumnId, size_t> definition_of_;
  std::unordered_map<ColumnId, ExprPtr> values_;
  ExprMap<ExprPtr> names_;
  std::unordered_set<ColumnId> outer_;
};

/// Visits the expressions of every node of `plan`.
void ForEachExprBelow(PlanNode& plan, FunctionRef<void(ExprPtr&)> visit);

}  // namespace firn::binder
