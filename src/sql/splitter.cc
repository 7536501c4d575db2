#include "sql/splitter.h"

#include "sql/lexer.h"

namespace firn {

std::vector<std::string_view> SplitStatements(std::string_view script) {
  std::vector<std::string_view> statements;
  Lexer lexer(script);
  bool within = false;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token.Is(";")) {
      within = false;
    } else if (within) {
      statements.back() = {statements.back().begin(), token.text.end()};
    } else {
      statements.push_back(token.text);
      within = true;
    }
  }
  return statements;
}

bool EndsStatement(std::string_view script) {
  Lexer lexer(script);
  bool ended = false;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) ended = token.Is(";");
  return ended;
}

}  // namespace firn
