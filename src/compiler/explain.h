#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/outcome.h"
#include "plan/plan.h"

namespace firn {

/// A row of EXPLAIN USING TABULAR, in the order of Snowflake's columns. Empty members are NULL there.
struct ExplainRow {
  std::optional<uint32_t> step;
  std::optional<uint32_t> id;  ///< PlanNode::id, or 0 for the Result row.
  std::vector<uint32_t> parent_operators;
  std::string operation;
  std::string objects;
  std::string alias;
  std::string expressions;
  std::optional<uint64_t> partitions_total;
  std::optional<uint64_t> partitions_assigned;
  std::optional<uint64_t> bytes_assigned;
};

/// A GlobalStats row, a Result row, then each operator before its inputs. With an `outcome`, each operator's
/// counters follow its expressions.
std::vector<ExplainRow> ExplainTabular(const PhysicalPlan& plan, const Outcome* outcome = nullptr);

/// The same as an indented tree, an operator to a line. A join's probe side comes before its build side.
std::string ExplainText(const PhysicalPlan& plan, const Outcome* outcome = nullptr);

}  // namespace firn
