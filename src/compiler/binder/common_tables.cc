#include "compiler/binder/common_tables.h"

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/query.h"
#include "compiler/binder/recursive_tables.h"
#include "plan/recursion.h"

namespace firn::binder {
namespace {

/// Within a CTE, its own name means itself after the first branch of a union, and a table anywhere else.
bool IsRecursion(const ast::CommonTable& table, const ast::NamedTable& reference) {
  const ast::QueryBody& body = *table.query->body;
  return body.Is<ast::SetOperation>() &&
         reference.text.begin() >= body.As<ast::SetOperation>().first->text.end();
}

}  // namespace

CommonTables::CommonTables(std::span<const ast::CommonTable> tables, const Environment& environment)
    : tables_(tables), environment_(environment), bindings_(tables.size()) {
  for (size_t i = 0; i < tables.size(); ++i) {
    const ast::Identifier& name = tables[i].name;
    if (!indexes_.emplace(name.text, i).second) {
      throw Error(errors::kDuplicateAlias, "duplicate alias '" + name.text + "'", name.position);
    }
  }
}

Environment CommonTables::Seeing(size_t count) {
  Environment inner = environment_;
  inner.common_tables = this;
  inner.visible_tables = count;
  return inner;
}

std::optional<Relation> CommonTables::Read(const ast::NamedTable& reference, const Environment& environment) {
  if (reference.name.parts.size() > 1) return std::nullopt;
  for (const Environment* at = &environment; at->common_tables != nullptr;
       at = &at->common_tables->environment_) {
    CommonTables& with = *at->common_tables;
    const auto found = with.indexes_.find(reference.name.last());
    if (found == with.indexes_.end()) continue;
    const size_t index = found->second;
    if (index < at->visible_tables) return with.Read(index, reference.position);
    if (index == at->visible_tables && IsRecursion(with.tables_[index], reference)) {
      const auto recursive = with.being_bound_.find(index);
      if (recursive != with.being_bound_.end()) {
        if (auto rows = recursive->second->ReadSelf()) return rows;
      }
      throw Error(errors::kInvalidStatement, "A recursive CTE can read itself only in a FROM clause.",
                  reference.position);
    }
  }
  return std::nullopt;
}

Relation CommonTables::Bind(size_t index) {
  const ast::CommonTable& table = tables_[index];
  const Environment inner = Seeing(index);
  if (!RecursiveTable::Describes(table)) {
    Relation relation = BindRelation(*table.query, inner);
    RenameColumns(relation.columns, table.columns);
    return relation;
  }
  RecursiveTable recursive(table, inner);
  being_bound_[index] = &recursive;
  Relation relation = recursive.Bind();
  being_bound_.erase(index);
  return relation;
}

Relation CommonTables::Read(size_t index, SourcePosition position) {
  BindContext& context = environment_.context;
  const NestingMeter::Level level(context.nesting(), position);
  if (const auto& binding = bindings_[index]) {
    context.nesting().Deepen(position, binding->height);
    return context.ScanSubplan(binding->subplan);
  }

  const size_t earlier = std::exchange(context.shallowest_capture, SIZE_MAX);
  Relation relation = Bind(index);
  const bool correlated =
      environment_.outer != nullptr && context.shallowest_capture <= environment_.outer->depth();
  context.shallowest_capture = std::min(context.shallowest_capture, earlier);
  if (correlated || ReadsWorkingTable(*relation.plan)) return relation;

  bindings_[index] = {context.AddSubplan(std::move(relation)), level.height()};
  return context.ScanSubplan(bindings_[index]->subplan);
}

}  // namespace firn::binder
