#include "plan/window.h"

#include <algorithm>

namespace firn {
namespace {

bool SameValue(const ExprPtr& a, const ExprPtr& b) {
  return a && b ? SameExpr(*a, *b) && !IsVolatile(*a) : a == b;
}

bool SameKey(const SortKey& a, const SortKey& b) {
  return a.descending == b.descending && a.nulls_first == b.nulls_first && SameValue(a.value, b.value);
}

bool SameBound(const FrameBound& a, const FrameBound& b) {
  return a.kind == b.kind && a.rows == b.rows && SameValue(a.key, b.key) && SameValue(a.limit, b.limit);
}

}  // namespace

bool SameWindow(const WindowNode& a, const WindowNode& b) {
  return std::ranges::equal(a.partition_by, b.partition_by, SameValue) &&
         std::ranges::equal(a.order_by, b.order_by, SameKey);
}

bool SameFunction(const WindowFunction& a, const WindowFunction& b) {
  return a.call.function == b.call.function && a.call.type == b.call.type &&
         a.call.distinct == b.call.distinct && SameValue(a.call.filter, b.call.filter) &&
         std::ranges::equal(a.call.args, b.call.args, SameValue) &&
         std::ranges::equal(a.call.order_by, b.call.order_by, SameKey) && SameBound(a.start, b.start) &&
         SameBound(a.end, b.end);
}

}  // namespace firn
