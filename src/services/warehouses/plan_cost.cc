#include "services/warehouses/plan_cost.h"

#include <algorithm>

#include "plan/sources.h"
#include "plan/stage_scan.h"

namespace firn {
namespace {

constexpr double kMostRowsOfShortPlan = 2e6;
constexpr double kStagedBytesPerRow = 10;

bool NodeMakesRows(const PlanPtr& node) {
  return node->Is<GenerateNode>() || node->Is<StageScanNode>() ||
         std::ranges::any_of(node->inputs, NodeMakesRows);
}

double RowsHandled(const PlanNode& node) {
  double rows = std::max(node.estimated_rows, 0.0);
  if (node.Is<GenerateNode>()) rows += static_cast<double>(node.As<GenerateNode>().rows);
  if (node.Is<ScanNode>()) {
    for (const FileRef& file : node.As<ScanNode>().files) rows += static_cast<double>(file.rows);
  }
  if (node.Is<StageScanNode>()) {
    for (const StagedFile& file : node.As<StageScanNode>().files) {
      rows += static_cast<double>(file.bytes) / kStagedBytesPerRow;
    }
  }
  for (const PlanPtr& input : node.inputs) rows += RowsHandled(*input);
  return rows;
}

}  // namespace

bool MakesRows(const LogicalPlan& plan) {
  return NodeMakesRows(plan.root) || std::ranges::any_of(plan.shared, NodeMakesRows);
}

bool IsShort(const PhysicalPlan& plan) {
  double rows = 0;
  for (const Fragment& fragment : plan.fragments) rows += RowsHandled(*fragment.root);
  for (const PlanPtr& shared : plan.shared) rows += RowsHandled(*shared);
  return rows <= kMostRowsOfShortPlan;
}

}  // namespace firn
