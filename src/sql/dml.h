#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sql/statement.h"

namespace firn::ast {

struct Insert : NodeOf<Statement, StatementKind::kInsert> {
  bool overwrite = false;
  Name table;
  std::vector<Identifier> columns;
  QueryPtr source;  ///< Its body may be Values.
};

/// INSERT ALL and INSERT FIRST.
struct MultiInsert : NodeOf<Statement, StatementKind::kMultiInsert> {
  struct Into {
    Name table;
    std::vector<Identifier> columns;
    ExprList values;  ///< None means the source's columns.
  };
  struct Branch {
    ExprPtr condition;  ///< Null in the one branch of an unconditional insert.
    std::vector<Into> targets;
  };

  bool overwrite = false;
  bool first_only = false;
  std::vector<Branch> branches;
  std::vector<Into> otherwise;
  QueryPtr source;
};

struct SetClause {
  Name column;
  ExprPtr value;
};

struct Update : NodeOf<Statement, StatementKind::kUpdate> {
  std::unique_ptr<NamedTable> target;
  std::vector<SetClause> assignments;
  TablePtr from;
  ExprPtr where;
};

struct Delete : NodeOf<Statement, StatementKind::kDelete> {
  std::unique_ptr<NamedTable> target;
  TablePtr using_tables;
  ExprPtr where;
};

struct Merge : NodeOf<Statement, StatementKind::kMerge> {
  struct Clause {
    /// kInsert is WHEN NOT MATCHED; the others are WHEN MATCHED.
    enum class Action : uint8_t { kUpdate, kDelete, kInsert };

    Action action = Action::kUpdate;
    ExprPtr condition;
    bool all_by_name = false;
    std::vector<SetClause> assignments;
    std::vector<Identifier> columns;
    ExprList values;
    SourcePosition position;
  };

  std::unique_ptr<NamedTable> target;
  TablePtr source;
  ExprPtr on;
  std::vector<Clause> clauses;
};

struct Truncate : NodeOf<Statement, StatementKind::kTruncate> {
  bool if_exists = false;
  Name table;
};

}  // namespace firn::ast
