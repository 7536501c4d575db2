#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

/// The syntax tree: what a statement says, with no name resolved and no type known.
namespace firn::ast {

/// The base of one family of nodes, told apart by `KindEnum`.
template <class KindEnum>
struct Node {
  explicit Node(KindEnum kind) : kind(kind) {}
  virtual ~Node() = default;

  KindEnum kind;
  SourcePosition position;
  std::string_view text;  ///< As written: a view of the parsed text.

  template <class Derived>
  bool Is() const {
    return kind == Derived::kKind;
  }
  template <class Derived>
  Derived& As() {
    FIRN_CHECK(Is<Derived>());
    return static_cast<Derived&>(*this);
  }
  template <class Derived>
  const Derived& As() const {
    FIRN_CHECK(Is<Derived>());
    return static_cast<const Derived&>(*this);
  }
};

template <class Base, auto Kind>
struct NodeOf : Base {
  static constexpr auto kKind = Kind;
  NodeOf() : Base(Kind) {}
};

/// A name of one part, in upper case unless it was quoted.
struct Identifier {
  std::string text;
  SourcePosition position;
};

/// A dotted name, each part as for Identifier. The parser has already expanded IDENTIFIER(...), and has
/// read `db..t` as `db.PUBLIC.t`. The name of an object has at most three parts.
struct Name {
  std::vector<std::string> parts;
  SourcePosition position;

  bool empty() const { return parts.empty(); }
  const std::string& last() const { return parts.back(); }
  /// SQL that parses back to this name.
  std::string ToString() const;
};

/// `part` in double quotes, unless it reads the same without them.
std::string QuoteIfNeeded(std::string_view part);

/// A data type as written, such as NUMBER(10, 2).
struct TypeName {
  /// In upper case. A name of several words becomes its one-word synonym, such as TIMESTAMP_LTZ.
  std::string name;
  std::vector<uint32_t> parameters;
  SourcePosition position;
};

/// `name = value`, as in COPY, CREATE STAGE and ALTER SESSION. The parser does not judge names or values.
struct Option {
  enum class Kind : uint8_t {
    kWord,    ///< TRUE, CSV or a dotted name, as Name::ToString gives it.
    kString,  ///< A string literal, a session variable's or bind marker's text, or an unquoted `@stage`.
    kNumber,  ///< With its sign.
    kList,    ///< In parentheses: `items`, which are named in (TYPE = CSV) and nameless in ('a', 'b').
  };

  std::string name;  ///< In upper case.
  Kind kind = Kind::kWord;
  std::string text;
  std::vector<Option> items;
  SourcePosition position;
};

using Options = std::vector<Option>;

/// The last option with this upper-case name, or null.
const Option* FindOption(const Options& options, std::string_view name);

/// `@name/path`, `@%table/path` or `@~/path`, or a quoted URL.
struct StageLocation {
  enum class Kind : uint8_t { kNamed, kTable, kUser, kUrl };

  Kind kind = Kind::kNamed;
  Name name;         ///< Of the stage or the table.
  std::string path;  ///< What follows the first slash; for kUrl, the whole URL.
  SourcePosition position;
};

}  // namespace firn::ast
