#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "expr/expr.h"
#include "expr/settings.h"

/// Builds expressions by Snowflake's typing rules. These throw Error without a position; the binder adds it.
/// `settings` settles what depends on the session, such as TIMESTAMP_TYPE_MAPPING.
namespace firn {

enum class CastMode : uint8_t {
  kExplicit,    ///< CAST and `::`.
  kTry,         ///< TRY_CAST: from text only, and NULL on failure.
  kImplicit,    ///< An argument or branch that must take another type.
  kAssignment,  ///< A value on its way into a table's column.
};

bool CanCast(const Type& from, const Type& to, CastMode mode);
/// An expression of exactly type `to`. A constant that converts without error stays a constant.
ExprPtr BindCast(ExprPtr value, const Type& to, CastMode mode, const Settings& settings);

/// The type that the branches of CASE, COALESCE, UNION or VALUES share. Linear in their number.
Type CommonType(std::span<const ExprPtr> values, const Settings& settings);

/// The engine compares, joins, groups and sorts machine values. This gives an expression whose machine values
/// are equal and ordered as `value`'s SQL values are: `value` itself, but for TIMESTAMP_TZ, VARIANT and
/// collated text.
ExprPtr ComparisonKey(ExprPtr value);

/// A kCompare over comparison keys of one type.
ExprPtr BindComparison(CompareOp op, ExprPtr left, ExprPtr right, const Settings& settings);
/// `value IN (list)`: a kIn for the constants, ORed with comparisons for the rest.
ExprPtr BindIn(ExprPtr value, std::vector<ExprPtr> list, const Settings& settings);
/// A searched CASE, with `args` as for ExprKind::kCase.
ExprPtr BindCase(std::vector<ExprPtr> args, const Settings& settings);
/// `value` as a BOOLEAN, for WHERE, AND and the like.
ExprPtr BindCondition(ExprPtr value, const Settings& settings);

/// A call of the scalar function with this upper-case name; errors::kUnknownFunction if there is none.
/// Operators are called by their symbols: + - * / % ||, with one argument for unary + and -. Others are
/// LIKE and ILIKE (subject, pattern [, escape]), RLIKE, POSITION (needle, haystack) and DATE_PART.
/// A date part, as in DATEADD(day, ...), is passed as constant text; an INTERVAL becomes DATEADD calls.
ExprPtr BindFunction(std::string_view name, std::vector<ExprPtr> args, const Settings& settings);
bool IsScalarFunction(std::string_view name);
/// Which argument of the function is a date part, and so may be written as a bare word.
std::optional<size_t> DatePartArgument(std::string_view name);
/// Whether the function's expression holds this argument more than once, as NULLIF's does its first.
bool RepeatsArgument(std::string_view name, size_t index);

/// A numeric literal, exact and as narrow as its digits; FLOAT if 38 digits cannot hold it.
ExprPtr BindNumberLiteral(std::string_view text);

}  // namespace firn
