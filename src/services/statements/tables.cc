#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error_codes.h"
#include "services/compilation.h"
#include "services/object_names.h"
#include "services/statements/create.h"
#include "services/statements/handlers.h"

namespace firn {
namespace {

constexpr ErrorKind kSecondPrimaryKey{2017, "42601", true};
constexpr ErrorKind kBadForeignKey{90, "42830", true};

void CheckColumnList(const std::vector<ast::ColumnDefinition>& list, const BoundQuery& query) {
  if (list.empty() || list.size() == query.columns.size()) return;
  throw Error(errors::kInvalidColumnList, "Invalid column definition list");
}

/// `type` is that of the query's column, if the table is made from a query.
TableColumn DefineColumn(StatementContext& context, const ast::ColumnDefinition& definition,
                         std::optional<Type> type) {
  const ast::Identifier& name = definition.name;
  if (definition.auto_increment) throw NotImplemented("AUTOINCREMENT", name.position);
  if (definition.collation && !definition.collation->empty()) throw NotImplemented("COLLATE", name.position);
  if (definition.type) type = BindType(*definition.type, context.settings());
  if (!type) {
    throw Error(errors::kInvalidColumnList, fmt::format("Missing data type for column '{}'", name.text),
                name.position);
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

/// A key that refers to its own table, which has no id yet, has a `referenced_table` of 0.
void AddForeignKey(StatementContext& context, const ast::Constraint& written, Object& object) {
  const ast::Name& name = written.referenced_table;
  const bool to_itself =
      name.last() == object.name &&
      ResolveParent(context, ObjectKind::kTable, name, "CREATE TABLE")->id == object.parent;
  const ObjectPtr other =
      to_itself ? nullptr : ResolveObject(context, ObjectKind::kTable, name, "CREATE TABLE", "REFERENCES");
  const Object& referenced = to_itself ? object : *other;

  Constraint key = DefineConstraint(Constraint::Kind::kForeignKey, written, object.table);
  key.referenced_table = referenced.id;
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

void AddConstraints(StatementContext& context, const std::vector<ast::Constraint>& constraints,
                    Object& table) {
  for (const ast::Constraint& constraint : constraints) {
    if (constraint.kind != ast::Constraint::Kind::kForeignKey) AddKey(constraint, table);
  }
  for (const ast::Constraint& constraint : constraints) {
    if (constraint.kind == ast::Constraint::Kind::kForeignKey) AddForeignKey(context, constraint, table);
  }
}

TableDefinition DefineLike(StatementContext& context, const ast::Name& name) {
  const ObjectPtr source = ResolveObject(context, ObjectKind::kTable, name, "CREATE TABLE", "SELECT");
  if (HasFiles(source->kind)) return source->table;
  TableDefinition table;
  for (const ViewColumn& column : source->view.columns)
    table.AddColumn({.name = column.name, .type = column.type});
  return table;
}

TableDefinition DefineColumns(StatementContext& context, const std::vector<ast::ColumnDefinition>& list,
                              const std::optional<BoundQuery>& query) {
  TableDefinition table;
  if (query) CheckColumnList(list, *query);
  for (size_t i = 0; i < list.size(); ++i) {
    table.AddColumn(
        DefineColumn(context, list[i], query ? std::optional(query->columns[i].type) : std::nullopt));
  }
  if (query && list.empty()) {
    for (const BoundColumn& column : query->columns)
      table.AddColumn({.name = column.name, .type = column.type});
  }
  return table;
}

}  // namespace

PreparedStatement PrepareCreateTable(StatementContext& context, const ast::CreateTable& statement) {
  if (statement.query_is_template) throw NotImplemented("CREATE TABLE ... USING TEMPLATE");
  if (!statement.cluster_by.empty()) throw NotImplemented("CLUSTER BY");
  RefuseOtherOptions(statement);
  Object table = DraftObject(context, statement);

  std::optional<BoundQuery> query;
  if (statement.query != nullptr) query = BindQuery(*statement.query, context.bind_inputs());
  table.table = statement.like.empty() ? DefineColumns(context, statement.columns, query)
                                       : DefineLike(context, statement.like);
  AddConstraints(context, statement.constraints, table);

  std::shared_ptr<const PhysicalPlan> plan;
  if (query) {
    BindTableWrite(*query, table, {}, context.bind_inputs());
    plan = Compile(context, std::move(*query));
  }
  const auto run = [&context, &statement, plan, table = std::move(table)](StatementResult& result) {
    const std::optional<ObjectId> id = CreateObject(context, statement, table, result);
    if (!id || plan == nullptr) return;
    result.counts = {.inserted = AddWrittenFiles(context, *id, context.Run(*plan).outcome.written)};
  };
  return {.run = run, .plan = std::move(plan)};
}

PreparedStatement PrepareCreateView(StatementContext& context, const ast::CreateView& statement) {
  RefuseOtherOptions(statement);
  Object view = DraftObject(context, statement);
  const ObjectPtr schema = context.snapshot().Find(view.parent);
  const NameContext home{context.snapshot().Find(schema->parent)->name, schema->name};
  const BoundQuery query = BindViewQuery(*statement.query, home, context.bind_inputs());
  RequireUses(context, query.uses);
  CheckColumnList(statement.columns, query);

  const bool reads_itself = std::ranges::any_of(query.uses, [&](const ObjectUse& use) {
    return use.object->parent == view.parent && use.object->name == view.name &&
           use.object->kind == ObjectKind::kView;
  });
  if (reads_itself && statement.on_conflict == ast::OnConflict::kReplace) {
    throw Error(errors::kInvalidView,
                fmt::format("View definition refers to view being defined: '{}'", view.name));
  }

  view.view = {.query = std::string(statement.query->text),
               .statement = std::string(statement.text),
               .secure = statement.secure};
  std::set<std::string> names;
  for (size_t i = 0; i < query.columns.size(); ++i) {
    ViewColumn column{query.columns[i].name, query.columns[i].type};
    if (!statement.columns.empty()) {
      column.name = statement.columns[i].name.text;
      column.comment = statement.columns[i].comment;
    }
    if (!names.insert(column.name).second) {
      throw Error(errors::kDuplicateColumn, fmt::format("duplicate column name '{}'", column.name));
    }
    view.view.columns.push_back(std::move(column));
  }
  return {.run = [&context, &statement, view = std::move(view)](StatementResult& result) {
    CreateObject(context, statement, view, result);
  }};
}

}  // namespace firn
