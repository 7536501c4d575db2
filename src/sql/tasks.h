#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/ddl.h"

namespace firn::ast {

struct CreateTask : NodeOf<Create, StatementKind::kCreateTask> {
  std::vector<Name> after;
  std::string_view condition;  ///< Empty without WHEN.
  std::string_view body;
};

struct AlterTask : NodeOf<Statement, StatementKind::kAlterTask> {
  enum class Action : uint8_t {
    kResume,
    kSuspend,
    kSet,           ///< `options`
    kUnset,         ///< `unset`
    kAddAfter,      ///< `after`
    kRemoveAfter,   ///< `after`
    kSetCondition,  ///< `sql`, which is empty to remove it.
    kSetBody,       ///< `sql`
  };

  Name name;
  bool if_exists = false;
  Action action = Action::kResume;
  Options options;
  std::vector<Identifier> unset;
  std::vector<Name> after;
  std::string_view sql;
};

struct ExecuteTask : NodeOf<Statement, StatementKind::kExecuteTask> {
  Name name;
  bool await = false;
};

}  // namespace firn::ast
