#include <algorithm>

#include "compiler/binder/object_names.h"
#include "services/object_names.h"
#include "services/statements/listing.h"
#include "services/statements/named_rows.h"

namespace firn {
namespace {

std::vector<ObjectPtr> TablesInScope(StatementContext& context, const ast::Show& statement) {
  const bool of_one = !statement.in_name.empty() &&
                      statement.in_type.value_or(ast::ObjectType::kTable) == ast::ObjectType::kTable;
  if (of_one) return {ResolveObject(context, ObjectKind::kTable, statement.in_name, "SHOW", "")};
  return ObjectsInScope(context, statement, {ObjectKind::kTable});
}

ResultBuilder ListKeys(StatementContext& context, const ast::Show& statement, Constraint::Kind kind) {
  NamedRows rows(
      "created_on:t database_name schema_name table_name column_name key_sequence:n constraint_name rely "
      "comment");
  for (const ObjectPtr& table : TablesInScope(context, statement)) {
    for (const Constraint& key : table->table.constraints) {
      for (size_t i = 0; key.kind == kind && i < key.fields.size(); ++i) {
        rows.AddObject(context.snapshot(), *table,
                       {{"table_name", TextValue(table->name)},
                        {"column_name", TextValue(table->table.FindField(key.fields[i])->name)},
                        {"key_sequence", Value::Integer(i + 1)},
                        {"constraint_name", TextValue(key.name)},
                        {"rely", TrueOrFalse(key.rely)},
                        {"comment", Value()}});
      }
    }
  }
  return std::move(rows).Builder();
}

void AddReference(const Snapshot& snapshot, const Object& table, const Constraint& key, const Reference& to,
                  NamedRows& rows) {
  const NameContext home = HomeOf(snapshot, table);
  const NameContext target = HomeOf(snapshot, *to.table);
  for (size_t i = 0; i < key.fields.size(); ++i) {
    rows.Add({{"created_on", TimeValue(table.created.time)},
              {"pk_database_name", TextValue(target.database)},
              {"pk_schema_name", TextValue(target.schema)},
              {"pk_table_name", TextValue(to.table->name)},
              {"pk_column_name", TextValue(to.columns[i])},
              {"fk_database_name", TextValue(home.database)},
              {"fk_schema_name", TextValue(home.schema)},
              {"fk_table_name", TextValue(table.name)},
              {"fk_column_name", TextValue(table.table.FindField(key.fields[i])->name)},
              {"key_sequence", Value::Integer(i + 1)},
              {"update_rule", TextValue(key.on_update)},
              {"delete_rule", TextValue(key.on_delete)},
              {"fk_name", TextValue(key.name)},
              {"pk_name", OptionalText(to.key)},
              {"deferrability", TextValue("NOT DEFERRABLE")},
              {"rely", TrueOrFalse(key.rely)}});
  }
}

ResultBuilder ListReferences(StatementContext& context, const ast::Show& statement, bool exported) {
  NamedRows rows(
      "created_on:t pk_database_name pk_schema_name pk_table_name pk_column_name fk_database_name "
      "fk_schema_name "
      "fk_table_name fk_column_name key_sequence:n update_rule delete_rule fk_name pk_name deferrability "
      "rely comment");
  const std::vector<ObjectPtr> in_scope = TablesInScope(context, statement);
  const Object& account = *context.snapshot().Find(kAccountObject);
  for (const ObjectPtr& table :
       exported ? VisibleObjects(context, account, {ObjectKind::kTable}) : in_scope) {
    for (const Constraint& key : table->table.constraints) {
      const std::optional<Reference> to = ReferenceOf(context.snapshot(), table, key);
      if (to && (!exported || std::ranges::contains(in_scope, to->table->id, &Object::id)))
        AddReference(context.snapshot(), *table, key, *to, rows);
    }
  }
  return std::move(rows).Builder();
}

}  // namespace

std::optional<Reference> ReferenceOf(const Snapshot& snapshot, const ObjectPtr& table,
                                     const Constraint& key) {
  if (key.kind != Constraint::Kind::kForeignKey) return std::nullopt;
  Reference reference{key.referenced_table == 0 ? table : snapshot.Find(key.referenced_table)};
  if (reference.table == nullptr) return std::nullopt;
  for (const FieldId field : key.referenced_fields) {
    const TableColumn* column = reference.table->table.FindField(field);
    if (column == nullptr) return std::nullopt;
    reference.columns.push_back(column->name);
  }
  for (const Constraint& other : reference.table->table.constraints) {
    if (other.kind != Constraint::Kind::kForeignKey &&
        std::ranges::is_permutation(other.fields, key.referenced_fields))
      reference.key = other.name;
  }
  return reference;
}

PreparedStatement PrepareShowKeys(StatementContext& context, const ast::Show& statement) {
  const auto shown = [](ResultBuilder rows) { return Listing(StatementType::kShow, std::move(rows)); };
  if (statement.what == "PRIMARY KEYS")
    return shown(ListKeys(context, statement, Constraint::Kind::kPrimaryKey));
  if (statement.what == "UNIQUE KEYS") return shown(ListKeys(context, statement, Constraint::Kind::kUnique));
  if (statement.what == "IMPORTED KEYS") return shown(ListReferences(context, statement, /*exported=*/false));
  if (statement.what == "EXPORTED KEYS") return shown(ListReferences(context, statement, /*exported=*/true));
  if (statement.what != "INDEXES") throw NotImplemented("SHOW " + statement.what);
  // Only hybrid tables have indexes, but the scope must exist.
  TablesInScope(context, statement);
  return shown(NamedRows("created_on:t name is_unique columns included_columns table database_name "
                         "schema_name owner owner_role_type")
                   .Builder());
}

}  // namespace firn
