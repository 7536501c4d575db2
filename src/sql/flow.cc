#include "sql/flow.h"

#include "sql/lexer.h"

namespace firn {

std::vector<std::string_view> SplitFlow(std::string_view text) {
  if (!text.contains("->>")) return {text};
  std::vector<std::string_view> links = {text};
  Lexer lexer(text);
  bool has_ended = false;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (has_ended && !token.Is(";")) return {text};  // A block of statements.
    has_ended = token.Is(";");
    if (!token.Is("->>")) continue;
    links.back() = {links.back().begin(), token.text.begin()};
    links.emplace_back(token.text.end(), text.end());
  }
  return links;
}

}  // namespace firn
