#include "compiler/binder/windows.h"

#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"

namespace firn::binder {

void Windows::SetNamed(std::span<const ast::NamedWindow> named) {
  for (const auto& [name, window] : named) {
    if (!named_.emplace(name.text, Resolve(window)).second)
      throw Error(errors::kDuplicateAlias, "duplicate alias '" + name.text + "'", name.position);
  }
}

Windows::Clauses Windows::Resolve(const ast::Window& window) const {
  const Clauses own{window.partition_by, window.order_by, window.frame ? &*window.frame : nullptr};
  if (!window.base) return own;
  const auto found = named_.find(window.base->text);
  if (found == named_.end()) throw InvalidIdentifier(*window.base);
  const Clauses& base = found->second;
  if (!own.partition_by.empty() || (!own.order_by.empty() && !base.order_by.empty()) ||
      (own.frame != nullptr && base.frame != nullptr)) {
    throw Error(errors::kInvalidStatement, "Cannot override a clause of window '" + window.base->text + "'.",
                window.base->position);
  }
  return {base.partition_by, own.order_by.empty() ? base.order_by : own.order_by,
          own.frame != nullptr ? own.frame : base.frame};
}

ExprPtr Windows::Add(const WindowNode& window, WindowFunction function, SourcePosition position) {
  for (const ExprPtr& column : columns_) {
    const auto& known = pending_.Find(column->column)->node->As<WindowNode>();
    if (SameFunction(known.functions[0], function) && SameWindow(known, window)) return column;
  }
  const Column column = function.column = context_.NewColumn(function.call.type);
  PlanPtr node = ClonePlan(window);
  node->As<WindowNode>().functions.push_back(std::move(function));
  std::vector<ExprPtr> inputs;
  ForEachExpr(*node, [&](ExprPtr& input) { inputs.push_back(input); });
  pending_.Define({&column, 1}, {std::move(node), std::move(inputs), position});
  ids_.insert(column.id);
  return columns_.emplace_back(MakeColumn(column));
}

bool Windows::AreUsedBy(const Expr& value) const {
  if (empty()) return false;
  bool found = false;
  std::unordered_set<ColumnId> seen;
  std::vector<const Expr*> unread = {&value};
  while (!unread.empty() && !found) {
    const Expr* next = unread.back();
    unread.pop_back();
    ForEachColumn(*next, [&](const Expr& reference) {
      found = found || ids_.contains(reference.column);
      const PendingColumns::Definition* definition = pending_.Find(reference.column);
      if (definition == nullptr || !seen.insert(reference.column).second) return;
      for (const ExprPtr& input : definition->inputs) unread.push_back(input.get());
    });
  }
  return found;
}

void Windows::Attach(Aggregation* aggregation, Aggregation::Ungrouped ungrouped, PlanPtr& plan) {
  if (aggregation != nullptr) {
    for (const ExprPtr& column : columns_) aggregation->Lift(column, ungrouped);
  }
  for (const ExprPtr& column : columns_) pending_.Attach(*column, plan);
}

Error MisplacedWindow(std::string_view text, SourcePosition position) {
  constexpr ErrorKind kMisplacedWindow{2036, "42601", true};
  return {
      kMisplacedWindow,
      "Window function [" + AsciiUpper(text) + "] appears outside of SELECT, QUALIFY, and ORDER BY clauses.",
      position};
}

}  // namespace firn::binder
