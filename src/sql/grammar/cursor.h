#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "sql/lexer.h"
#include "sql/limits.h"
#include "sql/parser.h"

namespace firn::grammar {

/// The parser's place in a statement's tokens.
///
/// A `phrase` is upper-case words and symbols with single spaces between them, such as "IF NOT EXISTS".
class Cursor {
 public:
  /// What is noted of text that is only checked now, to be parsed again when it runs.
  struct Deferred {
    bool allows_into = false;
    std::vector<ast::Identifier> into;
    std::string_view into_text;
  };

  /// Both must outlive this.
  Cursor(std::string_view text, const ParseOptions& options);

  const ParseOptions& options() const { return options_; }
  NestingMeter& nesting() { return nesting_; }

  const Token& Peek(size_t ahead = 0) const;
  SourcePosition position() const { return Peek().position; }
  const Token& Take();
  /// Takes a token of `kind`, or fails.
  const Token& Take(TokenKind kind);

  bool At(TokenKind kind) const { return Peek().kind == kind; }
  bool At(std::string_view phrase, size_t ahead = 0) const { return Match(phrase, ahead) == Length(phrase); }
  /// The first of `phrases` that is next; empty if none is.
  std::string_view AtAny(std::initializer_list<std::string_view> phrases, size_t ahead = 0) const;
  bool AtStatementEnd() const { return At(TokenKind::kEnd) || At(";"); }
  /// Takes the whole phrase or nothing.
  bool Accept(std::string_view phrase);
  /// Takes the first of `phrases` that is next, and gives it; empty if none is.
  std::string_view AcceptAny(std::initializer_list<std::string_view> phrases);
  void Expect(std::string_view phrase);
  std::string_view ExpectAny(std::initializer_list<std::string_view> phrases);

  /// Throws the syntax error for the next token.
  [[noreturn]] void Fail() const;
  /// Throws NotImplemented if one of `phrases` is next, naming it after `prefix`.
  void Refuse(std::initializer_list<std::string_view> phrases, std::string_view prefix = {}) const;

  /// For an opening parenthesis, how far ahead its closing one is, or else the end.
  size_t ClosingOf(size_t ahead) const { return closers_[next_ + ahead] - next_; }

  /// Remembers the place of the next token.
  size_t Mark() const { return next_; }
  /// The text of the tokens taken since `mark`.
  std::string_view TextSince(size_t mark) const;
  /// Gives `node` the text since `mark`, and the position of its start.
  template <class Node>
  Node Finish(Node node, size_t mark) const {
    node->position = tokens_[mark].position;
    node->text = TextSince(mark);
    return node;
  }

  bool AtBindMarker(size_t ahead = 0) const;
  /// Takes a bind marker, and gives its key.
  std::string TakeBindMarker();
  const std::vector<std::string>& bind_keys() const { return bind_keys_; }

  /// Set within a script or a task's body, whose variables have no values yet.
  Deferred* deferred = nullptr;

 private:
  static size_t Length(std::string_view phrase);
  /// How many tokens of the start of `phrase` are there.
  size_t Match(std::string_view phrase, size_t ahead) const;

  const ParseOptions& options_;
  std::vector<Token> tokens_;
  std::vector<uint32_t> closers_;
  size_t next_ = 0;
  NestingMeter nesting_;
  size_t question_marks_ = 0;
  std::vector<std::string> bind_keys_;
  std::unordered_set<std::string> seen_bind_keys_;
};

}  // namespace firn::grammar
