#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/object_names.h"
#include "compiler/binder/query.h"
#include "expr/typing.h"
#include "plan/table_write.h"
#include "sql/parser.h"

namespace firn {
namespace binder {
namespace {

constexpr ErrorKind kBindArrayLengths{2099, "42601", true};

ExprPtr AssignTo(const TableColumn& column, ExprPtr value, const Settings& settings) {
  if (!CanCast(value->type, column.type, CastMode::kAssignment)) {
    throw Error(
        errors::kInsertType,
        fmt::format("Expression type does not match column data type, expecting {} but got {} for column {}",
                    column.type.ToString(), value->type.ToString(), column.name));
  }
  return BindCast(std::move(value), column.type, CastMode::kAssignment, settings);
}

ExprPtr DefaultOf(const TableColumn& column, const BindInputs& inputs) {
  if (column.identity != 0) throw NotImplemented("AUTOINCREMENT");
  if (!column.default_text) return MakeNull(column.type);
  return BindDefault(*ParseExpression(*column.default_text), column, inputs);
}

/// For each of `names`, its index in `table`; with no names, all of them.
std::vector<size_t> TargetIndexes(const Object& table, std::span<const ast::Identifier> names) {
  static constexpr size_t kTaken = SIZE_MAX;
  const std::vector<TableColumn>& columns = table.table.columns;
  std::vector<size_t> targets(names.empty() ? columns.size() : 0);
  std::ranges::iota(targets, 0);
  std::unordered_map<std::string_view, size_t> indexes;
  for (size_t i = 0; i < columns.size(); ++i) indexes[columns[i].name] = i;
  for (const ast::Identifier& name : names) {
    const auto found = indexes.find(name.text);
    if (found == indexes.end()) throw InvalidIdentifier(name);
    if (found->second == kTaken) {
      throw Error(errors::kDuplicateColumn, "duplicate column name '" + name.text + "'", name.position);
    }
    targets.push_back(std::exchange(found->second, kTaken));
  }
  return targets;
}

void CheckWidth(size_t expected, size_t given) {
  if (expected == given) return;
  throw Error(
      errors::kInsertWidth,
      fmt::format("Insert value list does not match column list expecting {} but got {}", expected, given));
}

/// The length that all array binds share, if there are any.
std::optional<size_t> ArrayLength(const BindValues& binds) {
  std::optional<size_t> length;
  for (const auto& [key, values] : binds.arrays) {
    if (length && *length != values.size()) throw Error(kBindArrayLengths, "Array binds differ in length.");
    length = values.size();
  }
  return length;
}

/// Each cell goes straight to its column's type, so the rows need have no type in common.
BoundQuery BindInsertedRows(const ast::Values& values, const Object& table,
                            const std::vector<size_t>& targets, const BindInputs& inputs) {
  BoundQuery query;
  BindContext context(inputs, query);
  const Environment environment{.context = context, .names = inputs.session.names};
  const Scope nothing;
  PendingColumns pending(context);
  ExpressionBinder binder(environment, nothing, pending);
  binder.In(Clause::kValues);

  std::vector<std::vector<ExprPtr>> rows;
  const size_t repeats = ArrayLength(inputs.binds).value_or(1);
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    context.array_index = repeat;
    for (const ast::ExprList& row : values.rows) {
      CheckWidth(targets.size(), row.size());
      rows.emplace_back().reserve(row.size());
      for (size_t i = 0; i < row.size(); ++i) {
        const TableColumn& column = table.table.columns[targets[i]];
        rows.back().push_back(row[i]->Is<ast::Default>()
                                  ? DefaultOf(column, inputs)
                                  : AssignTo(column, binder.Bind(*row[i]), context.settings()));
      }
      pending.ForgetNames();
    }
  }
  for (const size_t target : targets)
    query.plan.output.push_back(context.NewColumn(table.table.columns[target].type));
  context.SetRoot(PlanRows(std::move(rows), query.plan.output, pending, context));
  return query;
}

const ast::Values* PlainValues(const ast::Query& query) {
  const bool plain = query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return plain && query.body->Is<ast::Values>() ? &query.body->As<ast::Values>() : nullptr;
}

}  // namespace
}  // namespace binder

BoundInsert BindInsert(const ast::Insert& insert, const BindInputs& inputs) {
  const ObjectPtr table =
      ResolveObject(inputs.catalog, inputs.session.names, ObjectKind::kTable, insert.table, "INSERT");
  if (table->kind != ObjectKind::kTable) {
    throw Error(errors::kWrongObjectKind,
                fmt::format("INSERT statement's target must be a table, and '{}' is a {}.", table->name,
                            KindName(table->kind)));
  }
  const std::vector<size_t> targets = binder::TargetIndexes(*table, insert.columns);
  const ast::Values* values = binder::PlainValues(*insert.source);
  BoundQuery write = values != nullptr ? binder::BindInsertedRows(*values, *table, targets, inputs)
                                       : BindQuery(*insert.source, inputs);
  BindTableWrite(write, *table, insert.columns, inputs);
  write.uses.push_back({table, "INSERT"});
  if (insert.overwrite) write.uses.push_back({table, "DELETE"});
  return {table, std::move(write)};
}

void BindTableWrite(BoundQuery& query, const Object& table, std::span<const ast::Identifier> columns,
                    const BindInputs& inputs) {
  const std::vector<TableColumn>& stored = table.table.columns;
  const std::vector<size_t> targets = binder::TargetIndexes(table, columns);
  binder::CheckWidth(targets.size(), query.plan.output.size());
  std::vector<ExprPtr> values(stored.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    const TableColumn& column = stored[targets[i]];
    const bool only_null = i < query.columns.size() && query.columns[i].untyped;
    values[targets[i]] =
        only_null ? MakeNull(column.type)
                  : binder::AssignTo(column, MakeColumn(query.plan.output[i]), inputs.session.settings);
  }
  auto write = MakePlan<TableWriteNode>(std::move(query.plan.root));
  for (size_t i = 0; i < stored.size(); ++i) {
    const TableColumn& column = stored[i];
    write->columns.push_back({values[i] ? values[i] : binder::DefaultOf(column, inputs), column.field,
                              column.name, column.not_null});
  }
  query.plan.root = std::move(write);
  query.plan.output.clear();
  query.columns.clear();
}

ExprPtr BindDefault(const ast::Expr& expr, const TableColumn& column, const BindInputs& inputs) {
  return binder::AssignTo(column, BindConstant(expr, inputs), inputs.session.settings);
}

}  // namespace firn
