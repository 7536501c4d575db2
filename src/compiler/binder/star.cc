#include "compiler/binder/star.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/error_codes.h"
#include "expr/evaluator.h"
#include "expr/typing.h"

namespace firn::binder {
namespace {

const ColumnList& ColumnsOf(const ast::Star& star, const Scope& scope) {
  if (star.qualifier.empty()) return scope.columns();
  if (const ScopeTable* table = scope.FindTable(star.qualifier)) return table->columns;
  throw Error(errors::kUnknownTable,
              "Object '" + star.qualifier.ToString() + "' does not exist or not authorized.", star.position);
}

bool MatchesPattern(const std::string& name, const std::string& pattern, const Settings& settings) {
  return EvaluateConstant(BindFunction("ILIKE", {MakeText(name), MakeText(pattern)}, settings), settings)
      .boolean();
}

/// Finds the columns that one modifier lists, each of which must be there once, and be listed once.
class ListedColumns {
 public:
  explicit ListedColumns(const std::vector<NamedValue>& values) {
    for (size_t i = 0; i < values.size(); ++i) indexes_.Add({values[i].name, {static_cast<ColumnId>(i)}});
  }

  size_t IndexOf(const ast::Identifier& name) {
    const NamedColumn* found = indexes_.Find(name.text, name.position);
    if (found == nullptr) throw InvalidIdentifier(name);
    if (!listed_.insert(name.text).second) {
      throw Error(errors::kDuplicateColumn, "duplicate column name '" + name.text + "'", name.position);
    }
    return found->column.id;
  }

 private:
  ColumnList indexes_;
  std::unordered_set<std::string> listed_;
};

}  // namespace

std::vector<NamedValue> ExpandStar(const ast::Star& star, ExpressionBinder& binder) {
  std::vector<NamedValue> values;
  for (const NamedColumn& named : ColumnsOf(star, binder.scope()).all()) {
    if (star.ilike && !MatchesPattern(named.name, *star.ilike, binder.settings())) continue;
    values.push_back({named.name, MakeColumn(named.column), star.position});
  }
  if (!star.exclude.empty()) {
    ListedColumns listed(values);
    for (const ast::Identifier& name : star.exclude) values[listed.IndexOf(name)].value = nullptr;
    std::erase_if(values, [](const NamedValue& value) { return !value.value; });
  }
  if (!star.replace.empty()) {
    ListedColumns listed(values);
    for (const auto& [value, column] : star.replace)
      values[listed.IndexOf(column)].value = binder.Bind(*value);
  }
  if (!star.rename.empty()) {
    ListedColumns listed(values);
    for (const auto& [from, to] : star.rename) values[listed.IndexOf(from)].name = to.text;
  }
  return values;
}

}  // namespace firn::binder
