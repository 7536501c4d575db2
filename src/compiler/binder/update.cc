#include <utility>

#include "compiler/binder/change_target.h"
#include "compiler/binder/dml.h"
#include "plan/join.h"

namespace firn {
namespace binder {
namespace {

/// An UPDATE, or with no assignments a DELETE: the two differ only in what becomes of the rows that they
/// find.
BoundWrite BindChange(const ast::NamedTable& name, const ast::Table* others, const ast::Expr* where,
                      std::span<const ast::SetClause> assignments, const BindInputs& inputs) {
  const std::string verb = assignments.empty() ? "DELETE" : "UPDATE";
  BoundWrite bound;
  BindContext context(inputs, bound.query);
  const Environment environment{.context = context, .names = inputs.session.names};
  ChangeTarget target = BindChangeTarget(name, verb, environment);
  bound.tables = {target.table};
  bound.query.uses.push_back({target.table, verb});

  PlanPtr plan = std::move(target.rows.plan);
  Scope scope = target.rows.scope;
  if (others != nullptr) {
    FromClause from = BindFrom(*others, {}, environment);
    scope.Append(std::move(from.scope), others->position);
    plan = MakePlan<JoinNode>(std::move(plan), std::move(from.plan));
  }
  PendingColumns pending(context);
  ExpressionBinder binder(environment, scope, pending);
  if (where != nullptr) pending.AttachFilter(binder.In(Clause::kWhere).BindCondition(*where), plan);

  TableChangeNode& change = *target.change;
  const std::vector<ExprPtr> values = BindAssignments(target, assignments, binder.In(Clause::kSet));
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]) pending.Attach(*values[i], plan);
    change.columns[i].value = values[i];
  }
  change.deletes = MakeBoolean(assignments.empty());
  change.refuses_duplicates = context.settings().Get("ERROR_ON_NONDETERMINISTIC_UPDATE", "false") == "true";
  change.inputs.push_back(std::move(plan));
  context.SetRoot(std::move(target.change));
  return bound;
}

}  // namespace
}  // namespace binder

BoundWrite BindUpdate(const ast::Update& update, const BindInputs& inputs) {
  return binder::BindChange(*update.target, update.from.get(), update.where.get(), update.assignments,
                            inputs);
}

BoundWrite BindDelete(const ast::Delete& statement, const BindInputs& inputs) {
  return binder::BindChange(*statement.target, statement.using_tables.get(), statement.where.get(), {},
                            inputs);
}

}  // namespace firn
