#include "sql/grammar/row_patterns.h"

#include <utility>

#include "sql/grammar/grammar.h"
#include "sql/row_patterns.h"

namespace firn::grammar {
namespace {

using ast::RowPattern;
using PatternKind = RowPattern::Kind;

RowPattern ReadPatternSequence(Cursor& in);

RowPattern Around(PatternKind kind, RowPattern part) {
  RowPattern whole{kind};
  whole.parts.push_back(std::move(part));
  return whole;
}

RowPattern ReadPatternAtom(Cursor& in) {
  if (in.Accept("^")) return {PatternKind::kStart};
  if (in.Accept("$")) return {PatternKind::kEnd};
  if (in.At("PERMUTE (")) {
    in.Take();
    return {.kind = PatternKind::kPermutation, .parts = ReadEnclosedList(in, ReadPatternSequence)};
  }
  if (in.Accept("{ -")) {
    RowPattern excluded = Around(PatternKind::kExclusion, ReadPatternSequence(in));
    in.Expect("- }");
    return excluded;
  }
  if (!in.Accept("(")) return {PatternKind::kSymbol, ReadIdentifier(in)};
  RowPattern group = ReadPatternSequence(in);
  in.Expect(")");
  return group;
}

RowPattern ReadRepetition(Cursor& in) {
  RowPattern atom = ReadPatternAtom(in);
  const std::string_view quantifier = in.At("{ -") ? "" : in.AcceptAny({"*", "+", "?", "{"});
  if (quantifier.empty()) return atom;
  RowPattern repeated = Around(PatternKind::kRepetition, std::move(atom));
  if (quantifier == "+") repeated.least = 1;
  if (quantifier == "?") repeated.most = 1;
  if (quantifier == "{") {
    if (!in.At(",")) repeated.least = ReadCount(in);
    if (!in.Accept(",")) {
      repeated.most = repeated.least;
    } else if (!in.At("}")) {
      repeated.most = ReadCount(in);
    }
    if (repeated.most.value_or(UINT32_MAX) < repeated.least) in.Fail();
    in.Expect("}");
  }
  repeated.reluctant = in.Accept("?");
  return repeated;
}

/// In Snowflake, unlike in regular expressions, `|` binds tighter than a sequence.
RowPattern ReadPatternSequence(Cursor& in) {
  const NestingMeter::Level level(in.nesting(), in.position());
  RowPattern sequence;
  while (in.AtAny({")", ",", "-"}).empty()) {
    RowPattern& choice = sequence.parts.emplace_back(PatternKind::kAlternatives);
    do {
      choice.parts.push_back(ReadRepetition(in));
    } while (in.Accept("|"));
  }
  return sequence;
}

ast::AliasedExpr ReadMeasure(Cursor& in) {
  ast::ExprPtr value = ReadExpression(in);
  in.Accept("AS");
  return {std::move(value), ReadIdentifier(in)};
}

ast::MatchRecognize::Definition ReadSymbolDefinition(Cursor& in) {
  ast::Identifier symbol = ReadIdentifier(in);
  in.Expect("AS");
  return {std::move(symbol), ReadExpression(in)};
}

ast::MatchRecognize::Rows ReadRowsPerMatch(Cursor& in) {
  using enum ast::MatchRecognize::Rows;
  if (in.Accept("ONE ROW PER MATCH") || !in.Accept("ALL ROWS PER MATCH")) return kOne;
  if (in.Accept("OMIT EMPTY MATCHES")) return kAllOmittingEmpty;
  if (in.Accept("WITH UNMATCHED ROWS")) return kAllWithUnmatched;
  in.Accept("SHOW EMPTY MATCHES");
  return kAll;
}

void ReadSkip(Cursor& in, ast::MatchRecognize& match) {
  using enum ast::MatchRecognize::Skip;
  if (!in.Accept("AFTER MATCH SKIP") || in.Accept("PAST LAST ROW")) return;
  in.Expect("TO");
  if (in.Accept("NEXT ROW")) {
    match.skip = kToNextRow;
    return;
  }
  match.skip = in.AcceptAny({"FIRST", "LAST"}) == "FIRST" ? kToFirst : kToLast;
  match.skip_symbol = ReadIdentifier(in);
}

}  // namespace

ast::TablePtr ReadMatchRecognize(Cursor& in, ast::TablePtr input) {
  auto match = std::make_unique<ast::MatchRecognize>();
  match->input = std::move(input);
  if (in.Accept("PARTITION BY")) match->partition_by = ReadList(in, ReadExpression);
  if (in.Accept("ORDER BY")) match->order_by = ReadList(in, ReadOrderItem);
  if (in.Accept("MEASURES")) match->measures = ReadList(in, ReadMeasure);
  match->rows = ReadRowsPerMatch(in);
  ReadSkip(in, *match);
  in.Expect("PATTERN (");
  match->pattern = ReadPatternSequence(in);
  in.Expect(") DEFINE");
  match->definitions = ReadList(in, ReadSymbolDefinition);
  in.Expect(")");
  return match;
}

}  // namespace firn::grammar
