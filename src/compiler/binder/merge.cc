#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/change_target.h"
#include "compiler/binder/dml.h"
#include "compiler/binder/write_columns.h"
#include "plan/join.h"

namespace firn {
namespace binder {
namespace {

using MergeClause = ast::Merge::Clause;
using Action = MergeClause::Action;

constexpr ErrorKind kUnreachableClause{2097, "42601", true};

bool Inserts(const MergeClause& clause) { return clause.action == Action::kInsert; }

void CheckReachable(std::span<const MergeClause> clauses) {
  bool closed[2] = {};
  for (const MergeClause& clause : clauses) {
    if (std::exchange(closed[Inserts(clause) ? 1 : 0], !clause.condition)) {
      throw Error(kUnreachableClause, "Unreachable merge case.", clause.position);
    }
  }
}

/// Joins the source to the target and numbers each pair by the clause that takes it. Each INSERT clause is
/// then a write of its own pairs, and one change above those does all the updates and deletions.
class MergeBinder {
 public:
  MergeBinder(const ast::Merge& merge, const BindInputs& inputs, BoundWrite& bound)
      : merge_(merge),
        bound_(bound),
        context_(inputs, bound.query),
        environment_{.context = context_, .names = inputs.session.names},
        target_(BindChangeTarget(*merge.target, "MERGE", environment_)),
        pending_(context_) {}

  void Bind() {
    CheckReachable(merge_.clauses);
    bound_.tables = {target_.table};
    Join();
    ChooseClauses();
    // All values come first, so that their subqueries stand below the writes.
    std::vector<std::vector<ExprPtr>> values;
    values.reserve(merge_.clauses.size());
    for (const MergeClause& clause : merge_.clauses) values.push_back(BindClause(clause));

    const bool changes = !std::ranges::all_of(merge_.clauses, Inserts);
    TableWriteNode* last_write = nullptr;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!Inserts(merge_.clauses[i])) continue;
      context_.nesting().Deepen(merge_.clauses[i].position);
      auto write = PlanWrite(std::move(plan_), *target_.table, values[i], context_.inputs());
      write->condition = Takes(i);
      write->forwards = true;
      last_write = write.get();
      plan_ = std::move(write);
    }
    if (changes) {
      AddChange(values);
    } else if (last_write != nullptr) {
      last_write->forwards = false;
    }
    context_.SetRoot(std::move(plan_));
  }

 private:
  void Join() {
    FromClause source = BindFrom(*merge_.source, {}, environment_);
    source_ = source.scope;
    both_ = target_.rows.scope;
    both_.Append(std::move(source.scope), merge_.source->position);
    auto join = MakePlan<JoinNode>(std::move(source.plan), std::move(target_.rows.plan));
    join->type = std::ranges::any_of(merge_.clauses, Inserts) ? JoinType::kLeft : JoinType::kInner;
    plan_ = BindJoinCondition(*merge_.on, std::move(join), both_, environment_);
  }

  /// Drops the pairs that no clause takes.
  void ChooseClauses() {
    // Without a match there is only the source, so a bare name is its column.
    Scope unmatched_scope = both_;
    unmatched_scope.SetColumns(source_.columns());
    const ExprPtr unmatched = MakeIsNull(target_.change->row);
    const auto first_that_holds = [&](bool inserts, const Scope& scope) {
      ExpressionBinder binder(environment_, scope, pending_);
      std::vector<ExprPtr> args;
      for (size_t i = 0; i < merge_.clauses.size(); ++i) {
        const MergeClause& clause = merge_.clauses[i];
        if (Inserts(clause) != inserts) continue;
        args.push_back(clause.condition ? binder.In(Clause::kWhere).BindCondition(*clause.condition)
                                        : MakeBoolean(true));
        args.push_back(MakeInteger(i));
      }
      args.push_back(MakeNull(Type::Number()));
      return args.size() == 1 ? args[0] : MakeCase(std::move(args), Type::Number());
    };
    const ExprPtr choice = MakeCase(
        {unmatched, first_that_holds(true, unmatched_scope), first_that_holds(false, both_)}, Type::Number());
    pending_.Attach(*choice, plan_);
    const Assignment chosen = context_.Assign(choice);
    chosen_ = MakeColumn(chosen.column);
    plan_ = Filter(Project(std::move(plan_), {chosen}), {MakeNot(MakeIsNull(chosen_))});
  }

  ExprPtr Takes(size_t clause) const { return MakeCompare(CompareOp::kEqual, chosen_, MakeInteger(clause)); }

  /// For each of the target's columns, the value that `clause` gives it, or null.
  std::vector<ExprPtr> BindClause(const MergeClause& clause) {
    static constexpr const char* kPrivileges[] = {"UPDATE", "DELETE", "INSERT"};
    bound_.query.uses.push_back({target_.table, kPrivileges[std::to_underlying(clause.action)]});
    ExpressionBinder binder(environment_, Inserts(clause) ? source_ : both_, pending_);
    std::vector<ExprPtr> values = clause.all_by_name ? ValuesByName(clause.position)
                                  : Inserts(clause)
                                      ? BindInserted(clause, binder.In(Clause::kValues))
                                      : BindAssignments(target_, clause.assignments, binder.In(Clause::kSet));
    for (const ExprPtr& value : values) {
      if (value) pending_.Attach(*value, plan_);
    }
    return values;
  }

  std::vector<ExprPtr> BindInserted(const MergeClause& clause, ExpressionBinder& binder) const {
    const std::vector<TableColumn>& columns = target_.table->table.columns;
    const std::vector<size_t> indexes = TargetIndexes(*target_.table, clause.columns);
    CheckWidth(indexes.size(), clause.values.size());
    std::vector<ExprPtr> values(columns.size());
    for (size_t i = 0; i < indexes.size(); ++i)
      values[indexes[i]] = BindValueFor(*target_.table, columns[indexes[i]], *clause.values[i], binder);
    return values;
  }

  std::vector<ExprPtr> ValuesByName(SourcePosition position) const {
    const std::vector<TableColumn>& columns = target_.table->table.columns;
    CheckWidth(columns.size(), source_.columns().all().size());
    std::vector<ExprPtr> values;
    for (const TableColumn& column : columns) {
      const NamedColumn* found = source_.columns().Find(column.name, position);
      if (found == nullptr) throw InvalidIdentifier(ast::Identifier{column.name, position});
      values.push_back(AssignTo(column, MakeColumn(found->column), context_.settings()));
    }
    return values;
  }

  void AddChange(const std::vector<std::vector<ExprPtr>>& values) {
    TableChangeNode& change = *target_.change;
    std::vector<ExprPtr> deletions;
    std::vector<size_t> updates;
    for (size_t i = 0; i < merge_.clauses.size(); ++i) {
      if (merge_.clauses[i].action == Action::kDelete) deletions.push_back(Takes(i));
      if (merge_.clauses[i].action == Action::kUpdate) updates.push_back(i);
    }
    for (size_t column = 0; column < change.columns.size(); ++column) {
      if (std::ranges::none_of(updates, [&](size_t i) { return values[i][column] != nullptr; })) continue;
      const ExprPtr old = MakeColumn(target_.rows.scope.columns().all()[column].column);
      std::vector<ExprPtr> args;
      for (const size_t i : updates)
        args.insert(args.end(), {Takes(i), values[i][column] ? values[i][column] : old});
      args.push_back(MakeNull(old->type));
      change.columns[column].value = MakeCase(std::move(args), old->type);
    }
    change.condition = MakeNot(MakeIsNull(change.row));
    change.deletes = MakeOr(deletions);
    change.refuses_duplicates = context_.settings().Get("ERROR_ON_NONDETERMINISTIC_MERGE", "true") == "true";
    change.inputs.push_back(std::move(plan_));
    plan_ = std::move(target_.change);
  }

  const ast::Merge& merge_;
  BoundWrite& bound_;
  BindContext context_;
  const Environment environment_;
  ChangeTarget target_;
  PendingColumns pending_;
  Scope source_;
  Scope both_;
  PlanPtr plan_;
  ExprPtr chosen_;  // The index of the pair's clause.
};

}  // namespace
}  // namespace binder

BoundWrite BindMerge(const ast::Merge& merge, const BindInputs& inputs) {
  BoundWrite bound;
  binder::MergeBinder(merge, inputs, bound).Bind();
  return bound;
}

}  // namespace firn
