#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/fields.h"
#include "base/function_ref.h"
#include "data/type.h"
#include "data/value.h"

namespace firn {

struct ScalarFunction;

/// Names a column throughout one plan. Exactly one operator defines each.
using ColumnId = uint32_t;

struct Column {
  ColumnId id = 0;
  Type type;
  FIRN_FIELDS(id, type)
};

enum class ExprKind : uint8_t {
  kColumn,
  kConstant,
  kCall,     ///< `function` on `args`. Casts, arithmetic and LIKE are calls too.
  kCompare,  ///< `args[0] op args[1]`, on machine values: the two have one representation and scale.
  kAnd,      ///< Any number of `args`, in three-valued logic.
  kOr,       ///< Likewise.
  kNot,
  kIsNull,
  kCase,  ///< `args` are condition, result, condition, result, ..., else. Untaken results are not evaluated.
  kCoalesce,  ///< Later `args` are evaluated only for rows that are still NULL.
  kIn,        ///< `args[0] IN (list)`, on machine values.
};

enum class CompareOp : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kSame,      ///< IS NOT DISTINCT FROM
  kDistinct,  ///< IS DISTINCT FROM
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// A typed expression with all coercions spelled out. Immutable, so subtrees are shared freely.
/// Subqueries, aggregates and windows are not here: they are operators, whose results are columns.
struct Expr {
  ExprKind kind = ExprKind::kConstant;
  CompareOp op = CompareOp::kEqual;
  Type type;
  ColumnId column = 0;
  const ScalarFunction* function = nullptr;
  std::vector<ExprPtr> args;
  Value value;
  std::shared_ptr<const std::vector<Value>> list;  ///< Sorted by Value::Compare, without repeats.
  uint64_t hash = 0;                               ///< Of the whole tree; the functions below set it.

  bool is_column() const { return kind == ExprKind::kColumn; }
  bool is_constant() const { return kind == ExprKind::kConstant; }
};

// These take their arguments as they are. expr/typing.h has the ones that apply SQL's coercions.
ExprPtr MakeColumn(const Column& column);
ExprPtr MakeConstant(Value value, const Type& type);
ExprPtr MakeNull(const Type& type = Type::Null());
ExprPtr MakeBoolean(bool value);
ExprPtr MakeInteger(Int128 value, const Type& type = Type::Number());
ExprPtr MakeText(std::string text);
ExprPtr MakeCall(const ScalarFunction& function, std::vector<ExprPtr> args, const Type& type);
ExprPtr MakeCompare(CompareOp op, ExprPtr left, ExprPtr right);
/// Flattens nested ANDs. No terms give TRUE, and one gives itself.
ExprPtr MakeAnd(const std::vector<ExprPtr>& terms);
/// Flattens nested ORs. No terms give FALSE, and one gives itself.
ExprPtr MakeOr(const std::vector<ExprPtr>& terms);
ExprPtr MakeNot(ExprPtr operand);
ExprPtr MakeIsNull(ExprPtr operand);
ExprPtr MakeCase(std::vector<ExprPtr> args, const Type& type);
ExprPtr MakeCoalesce(std::vector<ExprPtr> args, const Type& type);
ExprPtr MakeIn(ExprPtr operand, std::vector<Value> list);
/// `expr` over other arguments.
ExprPtr WithArgs(const Expr& expr, std::vector<ExprPtr> args);

/// The operator for the same test with its operands exchanged.
CompareOp Flipped(CompareOp op);
/// The operator for NOT (a op b).
CompareOp Negated(CompareOp op);

/// Structural equality.
bool SameExpr(const Expr& a, const Expr& b);
/// Whether it calls a function such as RANDOM, whose every evaluation counts.
bool IsVolatile(const Expr& expr);
/// Whether some input could make it raise an error, as a division or a cast from text can.
bool CanFail(const Expr& expr);

/// Visits each column reference, repeats included.
void ForEachColumn(const Expr& expr, FunctionRef<void(const Expr& reference)> visit);
/// Rebuilds `expr` from the top down. Where `replace` gives an expression it stands in, and is not searched
/// further; where it gives null, the arguments are tried. Unchanged subtrees are shared.
ExprPtr Substitute(const ExprPtr& expr, FunctionRef<ExprPtr(const ExprPtr&)> replace);
/// The terms of an AND, or `expr` alone; none if it is null or TRUE.
std::vector<ExprPtr> Conjuncts(const ExprPtr& expr);

// A null pointer is saved and loaded as such.
void Save(Writer& writer, const ExprPtr& expr);
void Load(Reader& reader, ExprPtr& expr);

}  // namespace firn
