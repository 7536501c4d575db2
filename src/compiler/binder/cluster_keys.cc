#include "compiler/binder/cluster_keys.h"

#include <fmt/format.h>

#include "base/error_codes.h"
#include "compiler/binder/expression_binder.h"
#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn {
namespace {

ExprPtr BindKey(std::string_view key, std::span<const TableColumn> columns, const Snapshot& catalog) {
  const SessionContext no_session;
  const BindValues no_binds;
  const BindInputs inputs{catalog, no_session, no_binds};
  BoundQuery unused;
  binder::BindContext context(inputs, unused);
  binder::ColumnList list;
  for (const TableColumn& column : columns) {
    while (unused.plan.next_column <= static_cast<ColumnId>(column.field)) context.NewColumn(column.type);
    list.Add({column.name, {static_cast<ColumnId>(column.field), column.type}});
  }
  const binder::Environment environment{.context = context, .names = no_session.names};
  const binder::Scope scope({.columns = std::move(list)});
  binder::PendingColumns pending(context);
  ExprPtr bound = binder::ExpressionBinder(environment, scope, pending)
                      .In(binder::Clause::kConstant)
                      .Bind(*ParseExpression(key));

  bool reads_row = false;
  ForEachColumn(*bound, [&](const Expr&) { reads_row = true; });
  if (!reads_row || IsVolatile(*bound) || pending.NeedsAttaching(*bound) ||
      bound->type.is_semi_structured()) {
    throw Error(errors::kInvalidStatement,
                fmt::format("Invalid clustering key '{}': it must be a deterministic function of the table's "
                            "columns, and not semi-structured.",
                            key));
  }
  return bound;
}

bool Spells(const Token& token, const std::string& name) {
  if (token.kind == TokenKind::kQuotedName) return Unquote(token) == name;
  return token.kind == TokenKind::kWord && AsciiUpper(token.text) == name;
}

bool Means(std::string_view key, const Expr& meaning, std::span<const TableColumn> columns,
           const Snapshot& catalog) {
  try {
    return SameExpr(*BindKey(key, columns, catalog), meaning);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<ExprPtr> BindClusterKeys(std::span<const std::string> keys, const TableDefinition& table,
                                     const Snapshot& catalog) {
  if (keys.size() > kMaxClusterKeys) {
    throw Error(errors::kLimitExceeded,
                fmt::format("A table may have at most {} clustering keys.", kMaxClusterKeys));
  }
  std::vector<ExprPtr> bound;
  bound.reserve(keys.size());
  for (const std::string& key : keys) bound.push_back(BindKey(key, table.columns, catalog));
  return bound;
}

// A word may also be a function, a type or a date part, as in DATE_TRUNC(day, day). With both names standing
// for the column, the word is the column just if replacing it keeps the key's meaning.
std::vector<std::string> RenameInClusterKeys(const TableDefinition& table, const TableColumn& column,
                                             const std::string& name, const Snapshot& catalog) {
  std::vector<TableColumn> columns = table.columns;
  columns.emplace_back(column).name = name;
  std::vector<std::string> keys;
  for (const std::string& key : table.cluster_keys) {
    const ExprPtr meaning = BindKey(key, table.columns, catalog);
    std::string& renamed = keys.emplace_back(key);
    Lexer lexer(key);
    for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
      if (!Spells(token, column.name)) continue;
      const auto from_end = static_cast<size_t>(key.data() + key.size() - token.text.data());
      std::string changed = renamed;
      changed.replace(changed.size() - from_end, token.text.size(), ast::QuoteIfNeeded(name));
      if (Means(changed, *meaning, columns, catalog)) renamed = std::move(changed);
    }
  }
  return keys;
}

}  // namespace firn
