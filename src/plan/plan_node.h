#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/fields.h"
#include "base/function_ref.h"
#include "expr/expr.h"

namespace firn {

enum class PlanKind : uint8_t {
  // plan/sources.h
  kScan,
  kValues,
  kGenerate,
  kSharedScan,
  // plan/relational.h
  kFilter,
  kProject,
  kAggregate,
  kSort,
  kLimit,
  kUnionAll,
  // plan/join.h
  kJoin,
  // plan/window.h
  kWindow,
  // plan/recursion.h
  kRecursion,
  kWorkingTable,
  // plan/flatten.h
  kFlatten,
  // plan/exchange.h
  kReceive,
  // plan/table_write.h
  kTableWrite,
  // plan/stage_scan.h
  kStageScan,
  // plan/table_change.h
  kTableChange,
  // plan/result_scan.h
  kResultScan,
};

/// A column and the expression that defines it.
struct Assignment {
  Column column;
  ExprPtr value;
  FIRN_FIELDS(column, value)
};

struct PlanNode;
using PlanPtr = std::unique_ptr<PlanNode>;

/// An operator: plain data, rewritten in place. Logical and physical plans are trees of the same nodes; a
/// physical one has no dependent joins, and has its join keys, files and exchanges filled in.
///
/// Columns are matched by id, never by position. The engine computes only those that something above uses.
struct PlanNode {
  explicit PlanNode(PlanKind kind) : kind(kind) {}
  virtual ~PlanNode() = default;

  PlanKind kind;
  std::vector<PlanPtr> inputs;
  /// Numbers the operators of a physical plan, for EXPLAIN and counters.
  uint32_t id = 0;
  /// The optimizer's estimate; negative if it made none.
  double estimated_rows = -1;

  PlanNode& input(size_t index = 0) const { return *inputs[index]; }

  template <class Node>
  bool Is() const {
    return kind == Node::kKind;
  }
  template <class Node>
  Node& As() {
    FIRN_CHECK(Is<Node>());
    return static_cast<Node&>(*this);
  }
  template <class Node>
  const Node& As() const {
    FIRN_CHECK(Is<Node>());
    return static_cast<const Node&>(*this);
  }
};

/// The base of the node of kind `Kind`. Each node lists its own members with FIRN_FIELDS, from which
/// serialisation, copying and the walk over its expressions are derived.
template <PlanKind Kind>
struct PlanNodeOf : PlanNode {
  static constexpr PlanKind kKind = Kind;
  PlanNodeOf() : PlanNode(Kind) {}
};

/// A new `Node` over `inputs`.
template <class Node, class... Inputs>
std::unique_ptr<Node> MakePlan(Inputs&&... inputs) {
  auto node = std::make_unique<Node>();
  (node->inputs.push_back(std::forward<Inputs>(inputs)), ...);
  return node;
}

/// The columns that `node` offers to its parent.
std::vector<Column> OutputColumns(const PlanNode& node);
/// Visits each non-null expression of `node` itself, not those of its inputs.
void ForEachExpr(PlanNode& node, FunctionRef<void(ExprPtr&)> visit);
void ForEachExpr(const PlanNode& node, FunctionRef<void(const ExprPtr&)> visit);
/// A deep copy, with the same column ids.
PlanPtr ClonePlan(const PlanNode& node);

void Save(Writer& writer, const PlanPtr& node);
void Load(Reader& reader, PlanPtr& node);

}  // namespace firn
