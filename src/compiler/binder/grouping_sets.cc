#include <algorithm>
#include <string>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/aggregation.h"

namespace firn::binder {
namespace {

using AddKey = FunctionRef<uint32_t(const ast::Expr&)>;
using Sets = std::vector<GroupingSet>;

void CheckCount(size_t sets) {
  if (sets <= kMaxGroupingSets) return;
  throw Error(errors::kLimitExceeded,
              "GROUP BY has too many grouping sets: the limit is " + std::to_string(kMaxGroupingSets) + ".");
}

/// Each of `left` joined with each of `right`.
Sets Product(Sets left, const Sets& right) {
  CheckCount(left.size() * right.size());
  Sets product;
  for (GroupingSet& set : left) {
    for (const GroupingSet& more : right) {
      product.push_back(&more == &right.back() ? std::exchange(set, {}) : set);
      product.back().append_range(more);
    }
  }
  return product;
}

Sets Expand(const ast::Grouping& grouping, AddKey add_key) {
  using Kind = ast::Grouping::Kind;
  Sets sets(grouping.kind == Kind::kSets ? 0 : 1);
  for (const ast::ExprPtr& key : grouping.keys) sets[0].push_back(add_key(*key));
  for (const ast::Grouping& element : grouping.elements) {
    const Sets inner = Expand(element, add_key);
    if (grouping.kind == Kind::kCube) {
      sets = Product(std::move(sets), {inner[0], {}});
    } else if (grouping.kind == Kind::kRollup) {
      sets.insert(sets.begin(), Product({sets[0]}, inner)[0]);
    } else {
      sets.append_range(inner);
    }
    CheckCount(sets.size());
  }
  return sets;
}

}  // namespace

Sets ExpandGroupingSets(std::span<const ast::Grouping> elements, AddKey add_key) {
  Sets sets(1);
  for (const ast::Grouping& element : elements) sets = Product(std::move(sets), Expand(element, add_key));
  for (GroupingSet& set : sets) {
    std::ranges::sort(set);
    set.erase(std::unique(set.begin(), set.end()), set.end());
  }
  return sets;
}

}  // namespace firn::binder
