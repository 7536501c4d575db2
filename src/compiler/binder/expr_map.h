#pragma once

#include <cstddef>
#include <unordered_map>

#include "expr/expr.h"

namespace firn::binder {

struct HashOfExpr {
  size_t operator()(const ExprPtr& expr) const { return expr->hash; }
};

struct EqualExprs {
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return SameExpr(*a, *b); }
};

/// Keyed by structure.
template <class T>
using ExprMap = std::unordered_map<ExprPtr, T, HashOfExpr, EqualExprs>;

}  // namespace firn::binder
