#include "sql/grammar/cursor.h"

#include <algorithm>

#include "base/error_codes.h"

namespace firn::grammar {

Cursor::Cursor(std::string_view text, const ParseOptions& options) : options_(options) {
  if (text.size() > kMaxStatementBytes) {
    throw Error(errors::kLimitExceeded,
                "Statement is too large: the limit is " + std::to_string(kMaxStatementBytes) + " bytes.");
  }
  Lexer lexer(text);
  do {
    tokens_.push_back(lexer.Next());
  } while (tokens_.back().kind != TokenKind::kEnd);

  closers_.assign(tokens_.size(), tokens_.size() - 1);
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].Is("(")) open.push_back(i);
    if (tokens_[i].Is(")") && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& Cursor::Peek(size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& Cursor::Take() {
  if (At(TokenKind::kEnd)) Fail();
  return tokens_[next_++];
}

const Token& Cursor::Take(TokenKind kind) {
  if (!At(kind)) Fail();
  return Take();
}

size_t Cursor::Length(std::string_view phrase) { return std::ranges::count(phrase, ' ') + 1; }

size_t Cursor::Match(std::string_view phrase, size_t ahead) const {
  for (size_t matched = 0;; ++matched) {
    const Token& token = Peek(ahead + matched);
    const size_t size = token.text.size();
    if (size > phrase.size() || (size < phrase.size() && phrase[size] != ' ')) return matched;
    if (!token.Is(phrase.substr(0, size))) return matched;
    if (size == phrase.size()) return matched + 1;
    phrase.remove_prefix(size + 1);
  }
}

std::string_view Cursor::AtAny(std::initializer_list<std::string_view> phrases, size_t ahead) const {
  for (const std::string_view phrase : phrases) {
    if (At(phrase, ahead)) return phrase;
  }
  return {};
}

bool Cursor::Accept(std::string_view phrase) {
  const size_t matched = Match(phrase, 0);
  if (matched == 0 || matched != Length(phrase)) return false;
  next_ += matched;
  return true;
}

std::string_view Cursor::AcceptAny(std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (Accept(phrase)) return phrase;
  }
  return {};
}

void Cursor::Expect(std::string_view phrase) {
  const size_t matched = Match(phrase, 0);
  next_ += matched;
  if (matched != Length(phrase)) Fail();
}

std::string_view Cursor::ExpectAny(std::initializer_list<std::string_view> phrases) {
  const std::string_view phrase = AcceptAny(phrases);
  if (phrase.empty()) Fail();
  return phrase;
}

void Cursor::Fail() const {
  static constexpr size_t kMostQuoted = 100;
  const Token& token = Peek();
  if (token.kind == TokenKind::kUnclosed) {
    throw Error(errors::kSyntax, "unexpected '<EOF>': the quote or comment that starts here is not closed.",
                token.position);
  }
  size_t size = std::min(token.text.size(), kMostQuoted);
  while (size < token.text.size() && (token.text[size] & 0xC0) == 0x80) ++size;
  const std::string shown(token.kind == TokenKind::kEnd ? "<EOF>" : token.text.substr(0, size));
  throw Error(errors::kSyntax, "unexpected '" + shown + "'.", token.position);
}

void Cursor::Refuse(std::initializer_list<std::string_view> phrases, std::string_view prefix) const {
  std::string_view phrase = AtAny(phrases);
  if (phrase.empty()) return;
  if (phrase.ends_with(" (")) phrase.remove_suffix(2);
  std::string feature(prefix);
  if (!feature.empty()) feature += ' ';
  throw NotImplemented(feature.append(phrase), position());
}

std::string_view Cursor::TextSince(size_t mark) const {
  if (mark == next_) return {};
  return {tokens_[mark].text.begin(), tokens_[next_ - 1].text.end()};
}

bool Cursor::AtBindMarker(size_t ahead) const {
  const TokenKind after = Peek(ahead + 1).kind;
  return Peek(ahead).Is("?") ||
         (Peek(ahead).Is(":") && (after == TokenKind::kNumber || after == TokenKind::kWord));
}

std::string Cursor::TakeBindMarker() {
  std::string key = Take().Is("?") ? std::to_string(++question_marks_) : std::string(Take().text);
  if (deferred == nullptr && seen_bind_keys_.insert(key).second) bind_keys_.push_back(key);
  return key;
}

}  // namespace firn::grammar
