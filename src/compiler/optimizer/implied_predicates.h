#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/optimizer/expr_facts.h"

namespace firn::optimizer {

/// The groups of columns that `column = column` predicates make equal.
class EquivalenceClasses {
 public:
  /// Requires: IsColumnEquality(equality).
  void Add(const Expr& equality);

  /// References to the members of each class. Some classes are empty.
  const std::vector<std::vector<ExprPtr>>& classes() const { return classes_; }
  /// The class of `column`, or null.
  const std::vector<ExprPtr>* Find(ColumnId column) const;

 private:
  size_t IndexOf(const ExprPtr& column);

  std::vector<std::vector<ExprPtr>> classes_;
  std::unordered_map<ColumnId, size_t> indexes_;
};

/// From `a = b` and `a < 5`, `b < 5`: what `predicates` imply for single columns. None of it can fail.
Predicates ImpliedByEqualities(const Predicates& predicates);

/// From `(a = 1 AND b = 2) OR (a = 3 AND b = 4)`, `a = 1 OR a = 3`: what `predicate` implies in the terms
/// that `is_wanted` accepts, or null. It cannot fail.
ExprPtr ImpliedByOr(const Expr& predicate, FunctionRef<bool(const Expr&)> is_wanted);

}  // namespace firn::optimizer
