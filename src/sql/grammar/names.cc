#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error_codes.h"
#include "sql/grammar/grammar.h"

namespace firn::grammar {
namespace {

bool AtLabel(const Cursor& in, size_t ahead) {
  const TokenKind kind = in.Peek(ahead).kind;
  return kind == TokenKind::kWord || kind == TokenKind::kQuotedName;
}

void ReadFurtherParts(Cursor& in, size_t most_parts, ast::Name& name) {
  while (name.parts.size() < most_parts && in.At(".")) {
    if (name.parts.size() == 1 && most_parts > 2 && in.At(". .")) {
      in.Take();
      name.parts.emplace_back("PUBLIC");
    } else if (AtLabel(in, 1)) {
      in.Take();
      name.parts.push_back(ReadLabel(in).text);
    } else {
      return;
    }
  }
}

ast::Name ReadIdentifierCall(Cursor& in, size_t most_parts) {
  const SourcePosition position = in.position();
  in.Expect("IDENTIFIER (");
  const std::string text = ReadText(in);
  in.Expect(")");
  return NameFromText(text, most_parts, position, in.options());
}

template <class Integer>
Integer ReadDigits(Cursor& in) {
  const std::string_view text = in.Peek().text;
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (!in.At(TokenKind::kNumber) || error != std::errc() || end != text.end()) in.Fail();
  in.Take();
  return value;
}

std::string ReadTypeWords(Cursor& in) {
  if (in.Accept("DOUBLE PRECISION")) return "DOUBLE";
  if (!in.AcceptAny({"CHAR VARYING", "CHARACTER VARYING", "NCHAR VARYING"}).empty()) return "VARCHAR";
  if (!AtIdentifier(in)) in.Fail();
  return ReadLabel(in).text;
}

}  // namespace

bool AtIdentifier(const Cursor& in, size_t ahead) {
  const Token& token = in.Peek(ahead);
  return token.kind == TokenKind::kQuotedName ||
         (token.kind == TokenKind::kWord && !IsReservedWord(token.text));
}

ast::Identifier ReadLabel(Cursor& in) {
  if (!AtLabel(in, 0)) in.Fail();
  const Token& token = in.Take();
  std::string text = token.kind == TokenKind::kWord ? AsciiUpper(token.text) : Unquote(token);
  if (in.options().quoted_identifiers_ignore_case) text = AsciiUpper(text);
  const size_t characters = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  if (characters > kMaxIdentifierLength) {
    throw Error(errors::kLimitExceeded,
                "Name is too long: the limit is " + std::to_string(kMaxIdentifierLength) + " characters.",
                token.position);
  }
  return {std::move(text), token.position};
}

ast::Identifier ReadIdentifier(Cursor& in) {
  if (in.At("IDENTIFIER (") && AtText(in, 2)) {
    const ast::Name name = ReadIdentifierCall(in, 1);
    return {name.last(), name.position};
  }
  if (!AtIdentifier(in)) in.Fail();
  return ReadLabel(in);
}

ast::Name ReadName(Cursor& in, size_t most_parts) {
  ast::Name name;
  if (in.At("IDENTIFIER (") && AtText(in, 2)) {
    name = ReadIdentifierCall(in, most_parts);
  } else {
    name.position = in.position();
    name.parts.push_back(ReadIdentifier(in).text);
  }
  ReadFurtherParts(in, most_parts, name);
  return name;
}

ast::Name ReadObjectName(Cursor& in) { return ReadName(in, 3); }

ast::Name NameFromText(std::string_view text, size_t most_parts, SourcePosition position,
                       const ParseOptions& options) {
  Cursor in(text, options);
  ast::Name name{.position = position};
  if (AtLabel(in, 0)) {
    name.parts.push_back(ReadLabel(in).text);
    ReadFurtherParts(in, most_parts, name);
  }
  if (name.empty() || !in.At(TokenKind::kEnd)) {
    throw Error(errors::kInvalidIdentifier, "invalid identifier '" + std::string(text) + "'", position);
  }
  return name;
}

bool AtText(const Cursor& in, size_t ahead) {
  const TokenKind kind = in.Peek(ahead).kind;
  return kind == TokenKind::kString || kind == TokenKind::kVariable || in.AtBindMarker(ahead);
}

std::string ReadText(Cursor& in) {
  const SourcePosition position = in.position();
  const auto look_up = [](const ParseOptions::Lookup& lookup, const std::string& key) {
    return lookup ? lookup(key) : std::nullopt;
  };
  if (in.deferred != nullptr && (in.At(TokenKind::kVariable) || in.AtBindMarker())) {
    if (in.Take().Is(":")) in.Take();
    return "DEFERRED";  // Any name will do.
  }
  if (in.At(TokenKind::kVariable)) {
    const std::string name = AsciiUpper(in.Take().text.substr(1));
    if (auto value = look_up(in.options().variable, name)) return std::move(*value);
    throw Error(errors::kUnknownVariable, "Session variable '$" + name + "' does not exist", position);
  }
  if (in.AtBindMarker()) {
    const std::string key = in.TakeBindMarker();
    if (auto value = look_up(in.options().bind, key)) return std::move(*value);
    throw Error(errors::kUnboundParameter, "Bind variable :" + key + " not set.", position);
  }
  return Unquote(in.Take(TokenKind::kString));
}

int64_t ReadInteger(Cursor& in) {
  const bool negative = in.AcceptAny({"-", "+"}) == "-";
  const auto magnitude = ReadDigits<int64_t>(in);
  return negative ? -magnitude : magnitude;
}

uint32_t ReadCount(Cursor& in) { return ReadDigits<uint32_t>(in); }

ast::TypeName ReadTypeName(Cursor& in) {
  ast::TypeName type{.position = in.position()};
  if (!in.AtAny({"ARRAY (", "OBJECT (", "MAP (", "VECTOR ("}).empty()) {
    throw NotImplemented("structured type " + AsciiUpper(in.Peek().text), type.position);
  }
  type.name = ReadTypeWords(in);
  if (in.At("(") && !in.Accept("( )")) type.parameters = ReadEnclosedList(in, ReadCount);
  if (type.name != "TIMESTAMP") return type;

  if (in.Accept("WITH LOCAL TIME ZONE")) {
    type.name = "TIMESTAMP_LTZ";
  } else if (in.Accept("WITH TIME ZONE")) {
    type.name = "TIMESTAMP_TZ";
  } else if (in.Accept("WITHOUT TIME ZONE")) {
    type.name = "TIMESTAMP_NTZ";
  } else {
    return type;
  }
  if (type.parameters.empty() && in.At("(")) type.parameters = ReadEnclosedList(in, ReadCount);
  return type;
}

}  // namespace firn::grammar
