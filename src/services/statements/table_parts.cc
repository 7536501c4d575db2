#include "services/statements/table_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/binder.h"
#include "compiler/binder/cluster_keys.h"
#include "data/collation.h"
#include "services/object_names.h"
#include "services/statements/object_options.h"

namespace firn {
namespace {

constexpr ErrorKind kSecondPrimaryKey{2017, "42601", true};
constexpr ErrorKind kBadForeignKey{90, "42830", true};

const Constraint* PrimaryKeyOf(const TableDefinition& table) {
  const auto found = std::ranges::find(table.constraints, Constraint::Kind::kPrimaryKey, &Constraint::kind);
  return found == table.constraints.end() ? nullptr : &*found;
}

Constraint DefineConstraint(Constraint::Kind kind, const ast::Constraint& written,
                            const TableDefinition& table) {
  return {.kind = kind,
          .name = written.name ? written.name->text : "SYS_CONSTRAINT_" + Uuid::Random().ToString(),
          .fields = FieldsNamed(table, written.columns)};
}

void AddKey(const ast::Constraint& written, Object& object) {
  TableDefinition& table = object.table;
  const bool primary = written.kind == ast::Constraint::Kind::kPrimaryKey;
  if (primary && PrimaryKeyOf(table) != nullptr) {
    throw Error(kSecondPrimaryKey, fmt::format("primary key already exists for table '{}'", object.name));
  }
  Constraint key =
      DefineConstraint(primary ? Constraint::Kind::kPrimaryKey : Constraint::Kind::kUnique, written, table);
  for (TableColumn& column : table.columns) {
    if (primary && std::ranges::contains(key.fields, column.field)) column.not_null = true;
  }
  table.constraints.push_back(std::move(key));
}

/// A key that refers to its own table has a `referenced_table` of 0.
void AddForeignKey(StatementContext& context, const ast::Constraint& written, Object& object) {
  const ast::Name& name = written.referenced_table;
  const bool to_itself =
      name.last() == object.name &&
      ResolveParent(context, ObjectKind::kTable, name, "CREATE TABLE")->id == object.parent;
  const ObjectPtr other =
      to_itself ? nullptr : ResolveObject(context, ObjectKind::kTable, name, "CREATE TABLE", "REFERENCES");
  const Object& referenced = to_itself ? object : *other;

  Constraint key = DefineConstraint(Constraint::Kind::kForeignKey, written, object.table);
  key.referenced_table = to_itself ? 0 : referenced.id;
  key.referenced_fields = FieldsNamed(referenced.table, written.referenced_columns);
  if (const Constraint* primary = PrimaryKeyOf(referenced.table); primary && key.referenced_fields.empty()) {
    key.referenced_fields = primary->fields;
  }
  if (key.referenced_fields.size() != key.fields.size()) {
    throw Error(kBadForeignKey,
                fmt::format("The foreign key does not match a key of table '{}'.", name.last()),
                name.position);
  }
  object.table.constraints.push_back(std::move(key));
}

}  // namespace

TableColumn DefineColumn(StatementContext& context, const Object& table,
                         const ast::ColumnDefinition& definition, std::optional<Type> type) {
  const ast::Identifier& name = definition.name;
  if (definition.auto_increment) throw NotImplemented("AUTOINCREMENT", name.position);
  if (definition.type) type = BindType(*definition.type, context.settings());
  if (!type) {
    throw Error(errors::kInvalidColumnList, fmt::format("Missing data type for column '{}'", name.text),
                name.position);
  }
  if (definition.collation && type->id != TypeId::kText) {
    throw Error(errors::kInvalidType,
                fmt::format("Column '{}' is not text, and cannot have a collation", name.text),
                name.position);
  }
  if (definition.collation) {
    type->collation = Collation::Parse(*definition.collation).bits();
  } else {
    type = WithDefaultCollation(context.snapshot(), table, *type);
  }

  TableColumn column{
      .name = name.text, .type = *type, .not_null = definition.not_null, .comment = definition.comment};
  if (definition.default_value != nullptr) {
    BindDefault(*definition.default_value, column, context.bind_inputs());
    column.default_text = definition.default_value->text;
  }
  return column;
}

std::vector<FieldId> FieldsNamed(const TableDefinition& table, const std::vector<ast::Identifier>& names) {
  std::vector<FieldId> fields;
  for (const ast::Identifier& name : names) {
    const TableColumn* column = table.FindColumn(name.text);
    if (column == nullptr) {
      throw Error(errors::kInvalidIdentifier,
                  fmt::format("invalid identifier '{}'", ast::QuoteIfNeeded(name.text)), name.position);
    }
    fields.push_back(column->field);
  }
  return fields;
}

void AddConstraints(StatementContext& context, const std::vector<ast::Constraint>& constraints,
                    Object& table) {
  for (const ast::Constraint& constraint : constraints) {
    if (constraint.kind != ast::Constraint::Kind::kForeignKey) AddKey(constraint, table);
  }
  for (const ast::Constraint& constraint : constraints) {
    if (constraint.kind == ast::Constraint::Kind::kForeignKey) AddForeignKey(context, constraint, table);
  }
}

void SetClusterKeys(const StatementContext& context, const ast::ExprList& keys, TableDefinition& table) {
  table.cluster_keys.clear();
  for (const ast::ExprPtr& key : keys) table.cluster_keys.emplace_back(key->text);
  BindClusterKeys(table.cluster_keys, table, context.snapshot());
}

}  // namespace firn
