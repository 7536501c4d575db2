#pragma once

#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace firn {

/// The statements of `script`, as views of it, each from its first token to its last, without the semicolon.
/// Empty ones are left out. Never throws: what cannot be read is left for the parser to report.
std::vector<std::string_view> SplitStatements(std::string_view script);

/// Whether the last token of `script` is a semicolon, with no string or comment left open: a shell then has
/// all that it should wait for.
bool EndsStatement(std::string_view script);

/// Whether a BEGIN that these two tokens follow starts a block, and not a transaction.
bool OpensBlock(const Token& next, const Token& after);

}  // namespace firn
