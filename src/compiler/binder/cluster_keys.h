#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/snapshot.h"
#include "expr/expr.h"

/// Clustering keys, which the catalog keeps as SQL. They mean the same in every session.
namespace firn {

inline constexpr size_t kMaxClusterKeys = 16;

/// Each of `keys` over `table`'s columns, whose field ids serve as column ids. Evaluate them under default
/// Settings. Throws for a key that is not a function of a row.
std::vector<ExprPtr> BindClusterKeys(std::span<const std::string> keys, const TableDefinition& table,
                                     const Snapshot& catalog);

/// `table`'s keys as they must read once `column` is called `name`.
std::vector<std::string> RenameInClusterKeys(const TableDefinition& table, const TableColumn& column,
                                             const std::string& name, const Snapshot& catalog);

}  // namespace firn
