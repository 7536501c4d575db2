#include "services/statements/table_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/binder.h"
#include "compiler/binder/cluster_keys.h"
#include "compiler/binder/object_names.h"
#include "compiler/binder/sequences.h"
#include "data/collation.h"
#include "expr/evaluator.h"
#include "services/object_names.h"
#include "services/sequences/statements.h"
#include "services/statements/object_options.h"
#include "sql/parser.h"

namespace firn {
namespace {

constexpr ErrorKind kSecondPrimaryKey{2017, "42601", true};
constexpr ErrorKind kBadForeignKey{90, "42830", true};

const Constraint* PrimaryKeyOf(const TableDefinition& table) {
  const auto found = std::ranges::find(table.constraints, Constraint::Kind::kPrimaryKey, &Constraint::kind);
  return found == table.constraints.end() ? nullptr : &*found;
}

/// Whether it is the same whenever it is evaluated. CURRENT_TIMESTAMP is a call without arguments.
bool IsTimeless(const Expr& expr) {
  if (expr.kind == ExprKind::kCall && expr.args.empty()) return false;
  return std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return IsTimeless(*arg); });
}

Constraint DefineConstraint(Constraint::Kind kind, const ast::Constraint& written,
                            const TableDefinition& table) {
  return {.kind = kind,
          .name = written.name ? written.name->text : "SYS_CONSTRAINT_" + Uuid::Random().ToString(),
          .fields = FieldsNamed(table, written.columns),
          .rely = written.rely,
          .on_update = written.on_update,
          .on_delete = written.on_delete};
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
  if (definition.type) column.type_alias = definition.type->name;
  if (definition.default_value != nullptr) SetDefault(context, *definition.default_value, table, column);
  if (!definition.auto_increment) return column;
  if (!type->is_numeric() || column.default_text) {
    throw Error(errors::kInvalidStatement,
                fmt::format("AUTOINCREMENT column '{}' must be a number, and have no DEFAULT.", name.text),
                name.position);
  }
  column.identity = DefineIdentity(*definition.auto_increment);
  return column;
}

void SetDefault(StatementContext& context, const ast::Expr& value, const Object& table, TableColumn& column) {
  column.default_text = value.text;
  // The session's schema comes first, as in any other DDL.
  ObjectPtr sequence =
      context.names().schema.empty() ? nullptr : FindSequence(value, context.snapshot(), context.names());
  if (sequence == nullptr)
    sequence = FindSequence(value, context.snapshot(), HomeOf(context.snapshot(), table));
  column.sequence = sequence == nullptr ? 0 : sequence->id;
  if (sequence != nullptr)
    column.default_text = FullName(context.snapshot(), *sequence).ToString() + ".NEXTVAL";
  BindDefault(sequence == nullptr ? value : *ParseExpression(*column.default_text), table, column,
              context.bind_inputs());
}

std::optional<Value> ConstantDefault(StatementContext& context, const ast::Expr& value, const Object& table,
                                     const TableColumn& column) {
  if (column.sequence != 0) return std::nullopt;
  const ExprPtr bound = BindDefault(value, table, column, context.bind_inputs());
  if (IsVolatile(*bound) || !IsTimeless(*bound)) return std::nullopt;
  return EvaluateConstant(bound, context.settings());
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
