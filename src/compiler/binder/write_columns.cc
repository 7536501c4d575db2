#include "compiler/binder/write_columns.h"

#include <fmt/format.h>

#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/error_codes.h"
#include "base/serial.h"
#include "compiler/binder/object_names.h"
#include "compiler/binder/sequences.h"
#include "expr/typing.h"
#include "sql/parser.h"

namespace firn::binder {
namespace {

ExprPtr DefaultOf(const Object& table, const TableColumn& column, const BindInputs& inputs) {
  const Settings& settings = inputs.session.settings;
  if (column.identity) return AssignTo(column, NextValueOf(*column.identity), settings);
  if (column.sequence != 0) {
    const ObjectPtr sequence = inputs.catalog.Find(column.sequence);
    if (sequence == nullptr) {
      throw Error(errors::kUnknownObject,
                  fmt::format("Sequence used as a default value in table '{}' column '{}' was not "
                              "found or could not be accessed.",
                              table.name, column.name));
    }
    inputs.hooks.constant_uses({{sequence, "USAGE"}});
    return AssignTo(column, NextValueOf(Deserialize<Sequence>(sequence->details)), settings);
  }
  if (!column.default_text) return MakeNull(column.type);
  return BindDefault(*ParseExpression(*column.default_text), table, column, inputs);
}

}  // namespace

ObjectPtr ResolveTarget(const ast::Name& name, std::string_view verb, const BindInputs& inputs) {
  ObjectPtr table = ResolveObject(inputs.catalog, inputs.session.names, ObjectKind::kTable, name, verb);
  if (table->kind == ObjectKind::kTable) return table;
  throw Error(errors::kWrongObjectKind,
              fmt::format("{} statement's target must be a table, and '{}' is a {}.", verb, table->name,
                          KindName(table->kind)));
}

ExprPtr AssignTo(const TableColumn& column, ExprPtr value, const Settings& settings) {
  if (value->type.id == TypeId::kNull) return MakeNull(column.type);
  if (!CanCast(value->type, column.type, CastMode::kAssignment)) {
    throw Error(
        errors::kInsertType,
        fmt::format("Expression type does not match column data type, expecting {} but got {} for column {}",
                    column.type.ToString(), value->type.ToString(), column.name));
  }
  return BindCast(std::move(value), column.type, CastMode::kAssignment, settings);
}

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

ExprPtr BindValueFor(const Object& table, const TableColumn& column, const ast::Expr& value,
                     ExpressionBinder& binder) {
  return value.Is<ast::Default>() ? DefaultOf(table, column, binder.context().inputs())
                                  : AssignTo(column, binder.Bind(value), binder.settings());
}

std::unique_ptr<TableWriteNode> PlanWrite(PlanPtr input, const Object& table, std::span<const ExprPtr> values,
                                          const BindInputs& inputs) {
  auto write = MakePlan<TableWriteNode>(std::move(input));
  for (size_t i = 0; i < values.size(); ++i) {
    const TableColumn& column = table.table.columns[i];
    write->columns.push_back({values[i] ? values[i] : DefaultOf(table, column, inputs), column.field,
                              column.name, column.not_null});
  }
  return write;
}

}  // namespace firn::binder
