#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/node.h"

namespace firn::ast {

enum class ExprKind : uint8_t {
  kLiteral,
  kColumnRef,
  kPositionRef,
  kVariable,
  kBindMarker,
  kStar,
  kDefault,
  kOperator,
  kComparison,
  kLogical,
  kNot,
  kIsNull,
  kBetween,
  kInList,
  kLike,
  kCase,
  kCast,
  kInterval,
  kCall,
  kRow,
  kSubquery,
  kQuantified,
  kSubscript,
  kArrayConstant,
  kObjectConstant,
  kLambda,
  kCollate,
  kMarked,
};

using Expr = Node<ExprKind>;
using ExprPtr = std::unique_ptr<Expr>;
using ExprList = std::vector<ExprPtr>;

struct Query;
/// Shared only so that Query may be incomplete here.
using QueryPtr = std::shared_ptr<Query>;

struct Literal : NodeOf<Expr, ExprKind::kLiteral> {
  enum class Type : uint8_t { kNull, kTrue, kFalse, kNumber, kString, kBinary };

  Type type = Type::kNull;
  std::string value;  ///< A number's text without a sign, a string's characters, or hex digits.
};

struct ColumnRef : NodeOf<Expr, ExprKind::kColumnRef> {
  Name name;
};

/// `$1` or `t.$1`.
struct PositionRef : NodeOf<Expr, ExprKind::kPositionRef> {
  Name qualifier;
  uint32_t number = 1;
};

/// `$name`.
struct Variable : NodeOf<Expr, ExprKind::kVariable> {
  std::string name;  ///< In upper case.
};

/// `?`, `:1` or `:name`.
struct BindMarker : NodeOf<Expr, ExprKind::kBindMarker> {
  std::string key;  ///< What follows the colon. Question marks are "1", "2" and so on.
};

struct Star : NodeOf<Expr, ExprKind::kStar> {
  struct Replacement {
    ExprPtr value;
    Identifier column;
  };
  struct Renaming {
    Identifier from;
    Identifier to;
  };

  Name qualifier;
  std::optional<std::string> ilike;
  std::vector<Identifier> exclude;
  std::vector<Replacement> replace;
  std::vector<Renaming> rename;
};

/// DEFAULT, in VALUES or SET.
struct Default : NodeOf<Expr, ExprKind::kDefault> {};

/// One of + - * / % ||. A sign has one operand.
struct Operator : NodeOf<Expr, ExprKind::kOperator> {
  std::string symbol;
  ExprList operands;
};

enum class Comparator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kSame,  ///< IS NOT DISTINCT FROM, and so also IS TRUE.
  kDistinct,
};

struct Comparison : NodeOf<Expr, ExprKind::kComparison> {
  Comparator op = Comparator::kEqual;
  ExprPtr left;
  ExprPtr right;
};

/// A chain of ANDs or of ORs.
struct Logical : NodeOf<Expr, ExprKind::kLogical> {
  bool is_and = true;
  ExprList terms;
};

/// Also stands for the NOT in IS NOT NULL, NOT IN, NOT LIKE and NOT BETWEEN.
struct Not : NodeOf<Expr, ExprKind::kNot> {
  ExprPtr operand;
};

struct IsNull : NodeOf<Expr, ExprKind::kIsNull> {
  ExprPtr operand;
};

struct Between : NodeOf<Expr, ExprKind::kBetween> {
  ExprPtr operand;
  ExprPtr low;
  ExprPtr high;
};

struct InList : NodeOf<Expr, ExprKind::kInList> {
  ExprPtr operand;
  ExprList items;
};

struct Like : NodeOf<Expr, ExprKind::kLike> {
  std::string function;  ///< LIKE, ILIKE or RLIKE.
  ExprPtr subject;
  ExprList patterns;  ///< One, unless after ANY or ALL.
  bool all = false;
  ExprPtr escape;
};

struct Case : NodeOf<Expr, ExprKind::kCase> {
  struct Branch {
    ExprPtr when;
    ExprPtr then;
  };

  ExprPtr operand;  ///< Null in a searched CASE.
  std::vector<Branch> branches;
  ExprPtr otherwise;
};

/// CAST, TRY_CAST, `::`, or a typed literal such as DATE '2030-01-01'.
struct Cast : NodeOf<Expr, ExprKind::kCast> {
  ExprPtr operand;
  TypeName type;
  bool is_try = false;
};

/// INTERVAL '1 day, 2 hours', or INTERVAL '1' DAY.
struct Interval : NodeOf<Expr, ExprKind::kInterval> {
  struct Part {
    std::string amount;  ///< Digits, perhaps with a fraction.
    bool negative = false;
    std::string unit;  ///< In upper case.
  };

  std::vector<Part> parts;
};

struct OrderItem {
  ExprPtr value;  ///< Null for ORDER BY ALL.
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct FrameBound {
  enum class Kind : uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };

  Kind kind = Kind::kCurrentRow;
  ExprPtr offset;
};

struct Frame {
  bool is_range = false;
  FrameBound start;
  FrameBound end;
};

struct Window {
  std::optional<Identifier> base;  ///< The named window that this one extends.
  ExprList partition_by;
  std::vector<OrderItem> order_by;
  std::optional<Frame> frame;
};

struct NamedArgument {
  Identifier name;
  ExprPtr value;
};

/// A call of any function. EXTRACT(a FROM b) is DATE_PART('a', b), POSITION(a IN b) is POSITION(a, b), and a
/// bare CURRENT_DATE is a call too.
struct Call : NodeOf<Expr, ExprKind::kCall> {
  Name name;
  ExprList args;
  std::vector<NamedArgument> named_args;
  bool distinct = false;
  std::vector<OrderItem> within_group;
  std::optional<bool> ignore_nulls;
  std::optional<bool> from_last;
  std::unique_ptr<Window> over;
};

/// `(a, b)`: two or more values, or none in GROUPING SETS.
struct Row : NodeOf<Expr, ExprKind::kRow> {
  ExprList items;
};

struct Subquery : NodeOf<Expr, ExprKind::kSubquery> {
  QueryPtr query;
  bool exists = false;
};

/// `operand op ANY (query)`, or ALL. IN is = ANY.
struct Quantified : NodeOf<Expr, ExprKind::kQuantified> {
  Comparator op = Comparator::kEqual;
  bool all = false;
  ExprPtr operand;
  QueryPtr query;
};

/// One step of a path: `base[index]`, or `base:key` and `.key`, whose index is a string literal.
struct Subscript : NodeOf<Expr, ExprKind::kSubscript> {
  ExprPtr base;
  ExprPtr index;
};

struct ArrayConstant : NodeOf<Expr, ExprKind::kArrayConstant> {
  ExprList items;
};

struct ObjectConstant : NodeOf<Expr, ExprKind::kObjectConstant> {
  ExprList items;  ///< Key, value, key, value and so on, or one Star.
};

struct Lambda : NodeOf<Expr, ExprKind::kLambda> {
  struct Parameter {
    Identifier name;
    std::optional<TypeName> type;
  };

  std::vector<Parameter> parameters;
  ExprPtr body;
};

struct Collate : NodeOf<Expr, ExprKind::kCollate> {
  ExprPtr operand;
  std::string collation;
};

/// An operand with a mark that says which rows it is read from, or how it is passed.
struct Marked : NodeOf<Expr, ExprKind::kMarked> {
  enum class Mark : uint8_t {
    kPrior,
    kConnectByRoot,
    kOuterJoin,  ///< `column(+)`
    kSpread,     ///< `** array`
    // Before a function of MATCH_RECOGNIZE.
    kRunning,
    kFinal,
  };

  Mark mark = Mark::kPrior;
  ExprPtr operand;
};

}  // namespace firn::ast
