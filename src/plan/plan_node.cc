#include "plan/plan_node.h"

#include <type_traits>

#include "base/error_codes.h"
#include "base/serial.h"
#include "plan/defined_columns.h"
#include "plan/exchange.h"
#include "plan/flatten.h"
#include "plan/join.h"
#include "plan/recursion.h"
#include "plan/relational.h"
#include "plan/result_scan.h"
#include "plan/sources.h"
#include "plan/stage_scan.h"
#include "plan/table_change.h"
#include "plan/table_write.h"
#include "plan/window.h"

namespace firn {
namespace {

/// Calls `action.operator()<Node>()` with the struct of this kind.
template <class Action>
void WithNodeType(PlanKind kind, Action action) {
  switch (kind) {
    case PlanKind::kScan:
      return action.template operator()<ScanNode>();
    case PlanKind::kValues:
      return action.template operator()<ValuesNode>();
    case PlanKind::kGenerate:
      return action.template operator()<GenerateNode>();
    case PlanKind::kSharedScan:
      return action.template operator()<SharedScanNode>();
    case PlanKind::kFilter:
      return action.template operator()<FilterNode>();
    case PlanKind::kProject:
      return action.template operator()<ProjectNode>();
    case PlanKind::kAggregate:
      return action.template operator()<AggregateNode>();
    case PlanKind::kSort:
      return action.template operator()<SortNode>();
    case PlanKind::kLimit:
      return action.template operator()<LimitNode>();
    case PlanKind::kUnionAll:
      return action.template operator()<UnionAllNode>();
    case PlanKind::kJoin:
      return action.template operator()<JoinNode>();
    case PlanKind::kWindow:
      return action.template operator()<WindowNode>();
    case PlanKind::kRecursion:
      return action.template operator()<RecursionNode>();
    case PlanKind::kWorkingTable:
      return action.template operator()<WorkingTableNode>();
    case PlanKind::kFlatten:
      return action.template operator()<FlattenNode>();
    case PlanKind::kReceive:
      return action.template operator()<ReceiveNode>();
    case PlanKind::kTableWrite:
      return action.template operator()<TableWriteNode>();
    case PlanKind::kTableChange:
      return action.template operator()<TableChangeNode>();
    case PlanKind::kResultScan:
      return action.template operator()<ResultScanNode>();
    case PlanKind::kStageScan:
      return action.template operator()<StageScanNode>();
  }
  throw Error(errors::kCorrupt, "A plan holds an unknown operator.");
}

/// Finds every `Target` among a node's fields, however deep in structs, vectors and optionals.
template <class Target>
struct FieldFinder {
  FunctionRef<void(Target&)> found;

  template <class... T>
  void operator()(T&... fields) {
    (Search(fields), ...);
  }

  template <class T>
  void Search(T& field) {
    if constexpr (std::is_same_v<T, Target>) {
      found(field);
    } else if constexpr (requires { field.VisitFields(*this); }) {
      field.VisitFields(*this);
    } else if constexpr (requires { field.has_value(); }) {
      if (field) Search(*field);
    } else if constexpr (requires { field.emplace_back(); }) {
      for (auto& item : field) Search(item);
    }
  }
};

template <class Target>
void FindFields(PlanNode& node, FunctionRef<void(Target&)> found) {
  FieldFinder<Target> finder{found};
  WithNodeType(node.kind, [&]<class Node>() { static_cast<Node&>(node).VisitFields(finder); });
}

void AppendOutputColumns(const PlanNode& node, std::vector<Column>& columns) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (OffersInput(node, i)) AppendOutputColumns(node.input(i), columns);
  }
  ForEachDefinedColumn(node, [&](const Column& column) { columns.push_back(column); });
}

}  // namespace

bool OffersInput(const PlanNode& node, size_t index) {
  switch (node.kind) {
    case PlanKind::kAggregate:
    case PlanKind::kRecursion:
    case PlanKind::kUnionAll:
    case PlanKind::kTableChange:
      return false;
    case PlanKind::kTableWrite:
      return node.As<TableWriteNode>().forwards;
    case PlanKind::kJoin: {
      const JoinType type = node.As<JoinNode>().type;
      if (type == JoinType::kSemi || type == JoinType::kAnti || type == JoinType::kMark) return index == 0;
      if (type == JoinType::kRightSemi || type == JoinType::kRightAnti) return index == 1;
      return true;
    }
    default:
      return true;
  }
}

std::vector<Column> OutputColumns(const PlanNode& node) {
  std::vector<Column> columns;
  AppendOutputColumns(node, columns);
  return columns;
}

void ForEachDefinedColumn(PlanNode& node, FunctionRef<void(Column&)> visit) { FindFields(node, visit); }

void ForEachDefinedColumn(const PlanNode& node, FunctionRef<void(const Column&)> visit) {
  FindFields<Column>(const_cast<PlanNode&>(node), [&](const Column& column) { visit(column); });
}

void ForEachExpr(PlanNode& node, FunctionRef<void(ExprPtr&)> visit) {
  FindFields<ExprPtr>(node, [&](ExprPtr& expr) {
    if (expr) visit(expr);
  });
}

void ForEachExpr(const PlanNode& node, FunctionRef<void(const ExprPtr&)> visit) {
  FindFields<ExprPtr>(const_cast<PlanNode&>(node), [&](const ExprPtr& expr) {
    if (expr) visit(expr);
  });
}

PlanPtr ClonePlan(const PlanNode& node) {
  PlanPtr result;
  WithNodeType(node.kind, [&]<class Node>() {
    auto copy = std::make_unique<Node>();
    auto read = [&](const auto&... from) {
      auto write = [&](auto&... to) { ((to = from), ...); };
      copy->VisitFields(write);
    };
    static_cast<const Node&>(node).VisitFields(read);
    result = std::move(copy);
  });
  result->id = node.id;
  result->estimated_rows = node.estimated_rows;
  for (const PlanPtr& input : node.inputs) result->inputs.push_back(ClonePlan(*input));
  return result;
}

void Save(Writer& writer, const PlanPtr& node) {
  writer(node != nullptr);
  if (!node) return;
  writer(node->kind);
  WithNodeType(node->kind, [&]<class Node>() { writer(static_cast<const Node&>(*node)); });
  writer(node->id, node->estimated_rows, node->inputs);
}

void Load(Reader& reader, PlanPtr& node) {
  node.reset();
  bool present = false;
  reader(present);
  if (!present) return;
  PlanKind kind{};
  reader(kind);
  WithNodeType(kind, [&]<class Node>() {
    auto loaded = std::make_unique<Node>();
    reader(*loaded);
    node = std::move(loaded);
  });
  reader(node->id, node->estimated_rows, node->inputs);
}

}  // namespace firn
