#include "compiler/binder/subqueries.h"

#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/operators.h"
#include "compiler/binder/query.h"
#include "plan/join.h"

namespace firn::binder {
namespace {

constexpr ErrorKind kSubqueryWidth{2031, "42601", true};

/// A join that has a subquery for its right input, and no left one yet.
struct SubqueryJoin {
  PendingColumns::Definition definition;
  std::vector<Column> columns;

  JoinNode& node() const { return definition.node->As<JoinNode>(); }
};

SubqueryJoin StartJoin(JoinType type, const ast::Query& query, ExpressionBinder& binder) {
  if (binder.clause() == Clause::kConstant) {
    throw Error(errors::kArgumentNotConstant, "a subquery is not allowed where a constant is needed");
  }
  Relation relation;
  std::vector<ExprPtr> captured = binder.BindInner([&](const Environment& inner) -> PlanNode& {
    relation = BindRelation(query, inner);
    return *relation.plan;
  });
  auto node = MakePlan<JoinNode>(std::move(relation.plan));
  node->type = type;
  node->dependent = !captured.empty();
  SubqueryJoin join{{std::move(node), std::move(captured), query.position}};
  for (const NamedColumn& named : relation.columns) join.columns.push_back(named.column);
  return join;
}

ExprPtr DefineMark(SubqueryJoin join, ExpressionBinder& binder) {
  const Column mark = binder.context().NewColumn(Type::Boolean());
  join.node().mark = mark;
  binder.NoteSubquery(mark);
  binder.pending().Define({&mark, 1}, std::move(join.definition));
  return MakeColumn(mark);
}

std::vector<ExprPtr> ReferencesTo(const std::vector<Column>& columns) {
  std::vector<ExprPtr> references;
  references.reserve(columns.size());
  for (const Column& column : columns) references.push_back(MakeColumn(column));
  return references;
}

}  // namespace

std::vector<ExprPtr> BindRowSubquery(const ast::Query& query, ExpressionBinder& binder) {
  SubqueryJoin join = StartJoin(JoinType::kSingle, query, binder);
  for (const Column& column : join.columns) {
    binder.context().facts(column) = {};
    binder.NoteSubquery(column);
  }
  binder.pending().Define(join.columns, std::move(join.definition));
  return ReferencesTo(join.columns);
}

ExprPtr BindSubquery(const ast::Subquery& node, ExpressionBinder& binder) {
  if (node.exists) return DefineMark(StartJoin(JoinType::kMark, *node.query, binder), binder);
  const std::vector<ExprPtr> values = BindRowSubquery(*node.query, binder);
  if (values.size() == 1) return values[0];
  throw Error(kSubqueryWidth, "Unsupported: Scalar subquery with multi-column SELECT clause.");
}

ExprPtr BindQuantified(const ast::Quantified& node, ExpressionBinder& binder) {
  std::vector<ExprPtr> operands = BindRow(*node.operand, binder);
  SubqueryJoin join = StartJoin(JoinType::kMark, *node.query, binder);
  for (ExprPtr& operand : operands) {
    operand = binder.pending().Name(operand, node.position);
    if (operand->is_column()) join.definition.inputs.push_back(operand);
  }
  // A test holds for ALL rows unless its opposite holds for ANY.
  const CompareOp op = node.all ? Negated(ToCompareOp(node.op)) : ToCompareOp(node.op);
  join.node().mark_test = CompareRows(op, operands, ReferencesTo(join.columns), binder.settings());
  ExprPtr mark = DefineMark(std::move(join), binder);
  return node.all ? MakeNot(std::move(mark)) : mark;
}

}  // namespace firn::binder
