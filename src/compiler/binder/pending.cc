#include "compiler/binder/pending.h"

#include <utility>

#include "plan/relational.h"

namespace firn::binder {

void PendingColumns::Define(std::span<const Column> columns, Definition definition) {
  for (const Column& column : columns) definition_of_[column.id] = definitions_.size();
  definitions_.push_back(std::move(definition));
}

ExprPtr PendingColumns::Name(const ExprPtr& value, SourcePosition position) {
  if (value->is_column() || value->is_constant()) return value;
  if (const auto found = names_.find(value); found != names_.end()) return found->second;
  auto project = MakePlan<ProjectNode>();
  const Column column = project->assignments.emplace_back(context_.Assign(value)).column;
  Define({&column, 1}, {std::move(project), {value}, position});
  values_[column.id] = value;
  ExprPtr name = MakeColumn(column);
  if (!IsVolatile(*value)) names_[value] = name;
  return name;
}

ExprPtr PendingColumns::ValueOf(ColumnId column) const {
  const auto found = values_.find(column);
  return found == values_.end() ? nullptr : found->second;
}

PendingColumns::Definition* PendingColumns::Find(ColumnId column) {
  const auto found = definition_of_.find(column);
  return found == definition_of_.end() ? nullptr : &definitions_[found->second];
}

void PendingColumns::NoteOuter(const Expr& value) {
  ForEachColumn(value, [&](const Expr& reference) { outer_.insert(reference.column); });
}

std::vector<ColumnId> PendingColumns::Sources(const Expr& value) const {
  std::vector<ColumnId> sources;
  std::unordered_set<ColumnId> seen;
  std::vector<const Expr*> unread = {&value};
  while (!unread.empty()) {
    const Expr* next = unread.back();
    unread.pop_back();
    ForEachColumn(*next, [&](const Expr& reference) {
      if (!seen.insert(reference.column).second) return;
      const auto found = definition_of_.find(reference.column);
      if (found == definition_of_.end()) {
        sources.push_back(reference.column);
        return;
      }
      for (const ExprPtr& input : definitions_[found->second].inputs) unread.push_back(input.get());
    });
  }
  return sources;
}

bool PendingColumns::NeedsAttaching(const Expr& value) const {
  bool needs = false;
  ForEachColumn(value, [&](const Expr& reference) {
    const auto found = definition_of_.find(reference.column);
    needs = needs || (found != definition_of_.end() && definitions_[found->second].node);
  });
  return needs;
}

void PendingColumns::Attach(const Expr& value, PlanPtr& plan) {
  ForEachColumn(value, [&](const Expr& reference) {
    Definition* definition = Find(reference.column);
    if (definition == nullptr || !definition->node) return;
    // Counted before the recursion, which the limit then bounds too.
    context_.nesting().Deepen(definition->position);
    for (const ExprPtr& input : definition->inputs) Attach(*input, plan);
    definition->node->inputs.insert(definition->node->inputs.begin(), std::move(plan));
    plan = std::move(definition->node);
  });
}

void PendingColumns::AttachFilter(const ExprPtr& condition, PlanPtr& plan) {
  std::vector<ExprPtr> ready;
  std::vector<ExprPtr> waiting;
  for (ExprPtr& term : Conjuncts(condition))
    (NeedsAttaching(*term) ? waiting : ready).push_back(std::move(term));
  plan = Filter(std::move(plan), std::move(ready));
  for (ExprPtr& term : waiting) {
    Attach(*term, plan);
    if (!plan->Is<FilterNode>()) plan = MakePlan<FilterNode>(std::move(plan));
    plan->As<FilterNode>().predicates.push_back(std::move(term));
  }
}

void ForEachExprBelow(PlanNode& plan, FunctionRef<void(ExprPtr&)> visit) {
  ForEachExpr(plan, visit);
  for (const PlanPtr& input : plan.inputs) ForEachExprBelow(*input, visit);
}

}  // namespace firn::binder
