#include "plan/recursion.h"

#include <algorithm>

namespace firn {
namespace {

bool ReadsOtherThan(const PlanNode& node, std::vector<uint32_t>& own) {
  if (node.Is<WorkingTableNode>())
    return !std::ranges::contains(own, node.As<WorkingTableNode>().working_table);
  if (node.Is<RecursionNode>()) own.push_back(node.As<RecursionNode>().working_table);
  return std::ranges::any_of(node.inputs, [&](const PlanPtr& input) { return ReadsOtherThan(*input, own); });
}

}  // namespace

bool ReadsWorkingTable(const PlanNode& tree) {
  std::vector<uint32_t> own;
  return ReadsOtherThan(tree, own);
}

}  // namespace firn
