#include "compiler/binder/change_target.h"

#include <utility>

#include "compiler/binder/write_columns.h"
#include "plan/sources.h"

namespace firn::binder {

ChangeTarget BindChangeTarget(const ast::NamedTable& name, std::string_view verb,
                              const Environment& environment) {
  BindContext& context = environment.context;
  const Snapshot& catalog = context.inputs().catalog;
  const ObjectPtr table = ResolveTarget(name.name, verb, context.inputs());
  // Its full name, since a query would look for a bare one along the search path.
  const ObjectPtr schema = catalog.Find(table->parent);
  ast::NamedTable qualified;
  qualified.name = {{catalog.Find(schema->parent)->name, schema->name, table->name}, name.name.position};
  FromClause rows = ApplyAliases(BindTable(qualified, environment), name);
  context.query().uses.pop_back();

  auto& scan = rows.plan->As<ScanNode>();
  const auto hidden = [&](FieldId field, std::string label) {
    scan.columns.push_back({context.NewColumn(Type::Number()), field, {}, std::move(label)});
    return MakeColumn(scan.columns.back().column);
  };
  auto change = MakePlan<TableChangeNode>();
  change->table = scan.table;
  change->file = hidden(kCurrentFileField, "METADATA$FILE");
  change->row = hidden(kCurrentRowField, "METADATA$ROW");
  change->deletes = MakeBoolean(false);
  for (const TableColumn& column : table->table.columns)
    change->columns.push_back({column.field, column.name, column.type, column.not_null, column.if_absent});
  return {table, std::move(rows), std::move(change)};
}

std::vector<ExprPtr> BindAssignments(const ChangeTarget& target, std::span<const ast::SetClause> assignments,
                                     ExpressionBinder& binder) {
  std::vector<ast::Identifier> names;
  names.reserve(assignments.size());
  for (const auto& [column, value] : assignments) {
    if (!target.rows.scope.Find(column)) throw InvalidIdentifier(column);
    names.push_back({column.last(), column.position});
  }
  const std::vector<TableColumn>& columns = target.table->table.columns;
  const std::vector<size_t> indexes = TargetIndexes(*target.table, names);
  std::vector<ExprPtr> values(columns.size());
  for (size_t i = 0; i < assignments.size(); ++i)
    values[indexes[i]] = BindValueFor(*target.table, columns[indexes[i]], *assignments[i].value, binder);
  return values;
}

}  // namespace firn::binder
