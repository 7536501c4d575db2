#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "expr/expr.h"

/// What passes ask of expressions.
namespace firn::optimizer {

using ColumnSet = std::unordered_set<ColumnId>;
using ColumnMap = std::unordered_map<ColumnId, ExprPtr>;
using Predicates = std::vector<ExprPtr>;

/// A set of expressions, by structure.
class ExprSet {
 public:
  /// Returns whether it is new.
  bool Insert(const ExprPtr& expr);
  bool Contains(const Expr& expr) const;

 private:
  std::unordered_multimap<uint64_t, ExprPtr> exprs_;
};

/// As CanFail, but knows that dividing by a constant other than zero is harmless.
bool MayFail(const Expr& expr);
/// Whether it may be evaluated on further rows, or again, without anyone noticing.
inline bool IsMovable(const Expr& expr) { return !MayFail(expr) && !IsVolatile(expr); }

bool UsesAny(const Expr& expr, const ColumnSet& columns);
bool UsesOnly(const Expr& expr, const ColumnSet& columns);
/// A reference to the only column that `expr` uses; null if it uses none, or several.
const Expr* SoleColumn(const Expr& expr);
/// The number of nodes in the tree.
size_t ExprSize(const Expr& expr);

/// Adds the columns whose being NULL makes `expr` NULL.
void AddStrictColumns(const Expr& expr, ColumnSet& columns);
/// Adds the columns whose being NULL keeps `predicate` from being TRUE.
void AddNullRejected(const Expr& predicate, ColumnSet& columns);

/// `expr` without the casts that change only its declared precision or length.
ExprPtr WithoutRetype(const ExprPtr& expr);

/// Whether it is `column = column`.
bool IsColumnEquality(const Expr& predicate);

struct Equality {
  ExprPtr outside;
  ExprPtr inside;
  bool nulls_equal = false;
};

/// Matches `a = b` and `a IS NOT DISTINCT FROM b`, in either order, where `inside` uses some of `columns` and
/// nothing else, and `outside` none of them.
std::optional<Equality> SplitEquality(const Expr& predicate, const ColumnSet& columns);

ExprPtr ReplaceColumns(const ExprPtr& expr, const ColumnMap& replacements);

/// Splits ANDs, drops repeats, and puts those that may fail last, in their order: the order they run in.
Predicates Normalized(const Predicates& predicates);

}  // namespace firn::optimizer
