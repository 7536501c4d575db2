#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/statement.h"

/// Text to syntax trees. These throw errors::kSyntax with a position for what is not SQL, NotImplemented for
/// a statement of Snowflake's that has no tree yet, and errors::kLimitExceeded past sql/limits.h.
namespace firn {

struct ParseOptions {
  /// Gives a value as text, or nothing if there is none.
  using Lookup = std::function<std::optional<std::string>(std::string_view key)>;

  bool quoted_identifiers_ignore_case = false;
  /// For where a variable or a bind marker stands for a name or an option, as in IDENTIFIER($name).
  Lookup variable;  ///< By upper-case name, without the dollar sign.
  Lookup bind;      ///< By ast::BindMarker::key.
  /// The ids of the statements before this one in a chain of `->>`. `FROM $1` reads the last of them.
  std::vector<std::string> flow;
};

/// One statement, with or without a semicolon; sql/splitter.h parts several. The tree keeps its own text.
ast::StatementPtr ParseStatement(std::string_view text, const ParseOptions& options = {});

/// Likewise, but it must be an ast::Script.
ast::StatementPtr ParseScript(std::string_view text);

/// `text` must outlive the tree.
ast::QueryPtr ParseQuery(std::string_view text, const ParseOptions& options = {});
/// `text` must outlive the tree.
ast::ExprPtr ParseExpression(std::string_view text, const ParseOptions& options = {});

/// The name of an object, such as `db.public."My table"`.
ast::Name ParseName(std::string_view text);
/// The name of a function or procedure with its argument types, such as `twice(int)`. See sql/routines.h.
ast::Name ParseRoutineName(std::string_view text);
/// A location such as `@db.public.stage/path`, or a URL.
ast::StageLocation ParseStageLocation(std::string_view text);

}  // namespace firn
