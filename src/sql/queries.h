#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/expressions.h"

namespace firn::ast {

enum class TableKind : uint8_t {
  kNamed,
  kDerived,
  kFunction,
  kStage,
  kJoin,
  kSample,
  kPivot,
  kUnpivot,
  kMatchRecognize,  ///< sql/row_patterns.h
};

/// An item of FROM.
struct Table : Node<TableKind> {
  using Node::Node;

  std::optional<Identifier> alias;
  std::vector<Identifier> column_aliases;
};
using TablePtr = std::unique_ptr<Table>;

/// AT(...), BEFORE(...) or END(...).
struct TimePoint {
  enum class Kind : uint8_t { kTimestamp, kOffset, kStatement, kStream };

  Kind kind = Kind::kTimestamp;
  bool before = false;
  ExprPtr value;
};

/// A table, view, stream or CTE.
struct NamedTable : NodeOf<Table, TableKind::kNamed> {
  enum class Changes : uint8_t { kNone, kDefault, kAppendOnly, kFullLog };

  Name name;
  Changes changes = Changes::kNone;
  std::optional<TimePoint> at;
  std::optional<TimePoint> end;
};

/// A subquery or VALUES.
struct DerivedTable : NodeOf<Table, TableKind::kDerived> {
  QueryPtr query;
  bool lateral = false;
};

/// TABLE(f(...)) or LATERAL f(...). Either may use the columns to its left.
struct FunctionTable : NodeOf<Table, TableKind::kFunction> {
  std::unique_ptr<Call> call;
};

/// `@stage/path (FILE_FORMAT => 'f', PATTERN => 'p')`.
struct StageTable : NodeOf<Table, TableKind::kStage> {
  StageLocation location;
  Options options;
};

struct Join : NodeOf<Table, TableKind::kJoin> {
  enum class Type : uint8_t { kComma, kInner, kLeft, kRight, kFull, kAsof };

  Type type = Type::kInner;  ///< CROSS JOIN is kInner.
  TablePtr left;
  TablePtr right;
  bool natural = false;
  ExprPtr on;
  std::vector<Identifier> using_columns;
  ExprPtr match_condition;  ///< For kAsof.
};

struct Sample : NodeOf<Table, TableKind::kSample> {
  TablePtr input;
  ExprPtr size;  ///< A percentage, unless `is_row_count`.
  bool is_row_count = false;
  bool by_block = false;
  ExprPtr seed;
};

struct AliasedExpr {
  ExprPtr value;
  std::optional<Identifier> alias;
};

/// The pivot values are `values` if there are any, else those of `query` if it is set, else all (ANY).
struct Pivot : NodeOf<Table, TableKind::kPivot> {
  TablePtr input;
  AliasedExpr aggregate;
  Name column;
  std::vector<AliasedExpr> values;
  QueryPtr query;
  std::vector<OrderItem> any_order;
  ExprPtr default_on_null;
};

struct Unpivot : NodeOf<Table, TableKind::kUnpivot> {
  TablePtr input;
  bool include_nulls = false;
  Identifier value_column;
  Identifier name_column;
  std::vector<AliasedExpr> columns;
};

enum class BodyKind : uint8_t { kSelect, kValues, kSetOperation, kNested };

/// A query less its WITH, ORDER BY and LIMIT.
using QueryBody = Node<BodyKind>;
using QueryBodyPtr = std::unique_ptr<QueryBody>;

struct SelectItem : AliasedExpr {
  std::string_view text;  ///< Of the value, with any parentheses around it.
};

/// An element of GROUP BY.
struct Grouping {
  enum class Kind : uint8_t {
    kKeys,  ///< One of `keys`, or a list of them in parentheses.
    kRollup,
    kCube,
    kSets,
  };

  Kind kind = Kind::kKeys;
  ExprList keys;
  std::vector<Grouping> elements;
};

struct NamedWindow {
  Identifier name;
  Window window;
};

struct Select : NodeOf<QueryBody, BodyKind::kSelect> {
  bool distinct = false;
  ExprPtr top;
  std::vector<SelectItem> items;
  TablePtr from;
  ExprPtr where;
  ExprPtr start_with;
  ExprPtr connect_by;
  bool group_by_all = false;
  std::vector<Grouping> group_by;
  ExprPtr having;
  std::vector<NamedWindow> windows;
  ExprPtr qualify;
};

struct Values : NodeOf<QueryBody, BodyKind::kValues> {
  std::vector<ExprList> rows;
};

/// `first op second op third ...`, applied from left to right. A chain of INTERSECTs within one of UNIONs and
/// EXCEPTs is an operand of its own.
struct SetOperation : NodeOf<QueryBody, BodyKind::kSetOperation> {
  enum class Op : uint8_t { kUnion, kIntersect, kExcept };
  struct Step {
    Op op = Op::kUnion;
    bool all = false;
    bool by_name = false;
    QueryBodyPtr operand;
  };

  QueryBodyPtr first;
  std::vector<Step> steps;
};

/// A query in parentheses.
struct NestedQuery : NodeOf<QueryBody, BodyKind::kNested> {
  QueryPtr query;
};

struct CommonTable {
  Identifier name;
  std::vector<Identifier> columns;
  QueryPtr query;
};

struct Query {
  SourcePosition position;
  std::string_view text;
  bool recursive = false;
  std::vector<CommonTable> with;
  QueryBodyPtr body;
  std::vector<OrderItem> order_by;
  ExprPtr limit;  ///< LIMIT or FETCH.
  ExprPtr offset;
  bool for_update = false;
};

}  // namespace firn::ast
