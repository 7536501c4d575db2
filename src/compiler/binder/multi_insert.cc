#include <algorithm>
#include <utility>

#include "compiler/binder/dml.h"
#include "compiler/binder/query.h"
#include "compiler/binder/write_columns.h"

namespace firn {
namespace binder {
namespace {

using Into = ast::MultiInsert::Into;

/// Stacks a write for each INTO on the source, so that its rows are computed once and never held.
class MultiInsertBinder {
 public:
  MultiInsertBinder(const ast::MultiInsert& insert, const BindInputs& inputs, BoundWrite& bound)
      : insert_(insert),
        bound_(bound),
        context_(inputs, bound.query),
        environment_{.context = context_, .names = inputs.session.names},
        source_(BindRelation(*insert.source, environment_)),
        scope_({.columns = ColumnList(source_.columns)}),
        pending_(context_),
        binder_(environment_, scope_, pending_) {}

  void Bind() {
    ExprPtr taken = MakeBoolean(false);
    for (const ast::MultiInsert::Branch& branch : insert_.branches) {
      ExprPtr holds;
      if (branch.condition) {
        const ExprPtr condition = binder_.In(Clause::kWhere).BindCondition(*branch.condition);
        const ExprPtr passed_over = insert_.first_only ? taken : MakeBoolean(false);
        holds = Compute(
            MakeCase({passed_over, MakeBoolean(false), condition, MakeBoolean(true), MakeBoolean(false)},
                     Type::Boolean()),
            branch.condition->position);
        taken = Compute(MakeOr({taken, holds}), branch.condition->position);
      }
      for (const Into& into : branch.targets) BindInto(into, holds);
    }
    for (const Into& into : insert_.otherwise) BindInto(into, MakeNot(taken));

    for (std::unique_ptr<TableWriteNode>& write : writes_) {
      write->forwards = &write != &writes_.back();
      write->inputs[0] = std::move(source_.plan);
      source_.plan = std::move(write);
    }
    context_.SetRoot(std::move(source_.plan));
  }

 private:
  /// `value` as a column, so that several writes see one result of it.
  ExprPtr Compute(const ExprPtr& value, SourcePosition position) {
    ExprPtr column = pending_.Name(value, position);
    pending_.Attach(*column, source_.plan);
    return column;
  }

  void BindInto(const Into& into, ExprPtr condition) {
    context_.nesting().Deepen(into.table.position);
    const ObjectPtr table = ResolveTarget(into.table, "INSERT", context_.inputs());
    const std::vector<size_t> indexes = TargetIndexes(*table, into.columns);
    CheckWidth(indexes.size(), into.values.empty() ? source_.columns.size() : into.values.size());
    std::vector<ExprPtr> values(table->table.columns.size());
    for (size_t i = 0; i < indexes.size(); ++i) {
      const TableColumn& column = table->table.columns[indexes[i]];
      values[indexes[i]] = into.values.empty()
                               ? AssignTo(column, MakeColumn(source_.columns[i].column), context_.settings())
                               : BindValueFor(*table, column, *into.values[i], binder_.In(Clause::kValues));
      pending_.Attach(*values[indexes[i]], source_.plan);
    }
    TableWriteNode& write = *writes_.emplace_back(PlanWrite(nullptr, *table, values, context_.inputs()));
    write.condition = std::move(condition);
    write.target = std::ranges::find(bound_.tables, table) - bound_.tables.begin();
    if (write.target < bound_.tables.size()) return;
    bound_.tables.push_back(table);
    bound_.query.uses.push_back({table, "INSERT"});
    if (insert_.overwrite) bound_.query.uses.push_back({table, "DELETE"});
  }

  const ast::MultiInsert& insert_;
  BoundWrite& bound_;
  BindContext context_;
  const Environment environment_;
  Relation source_;
  const Scope scope_;
  PendingColumns pending_;
  ExpressionBinder binder_;
  std::vector<std::unique_ptr<TableWriteNode>> writes_;  // Their inputs are null until all are bound.
};

}  // namespace
}  // namespace binder

BoundWrite BindMultiInsert(const ast::MultiInsert& insert, const BindInputs& inputs) {
  BoundWrite bound;
  binder::MultiInsertBinder(insert, inputs, bound).Bind();
  return bound;
}

}  // namespace firn
