#include "expr/typing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "data/calendar.h"
#include "data/decimal.h"
#include "data/int_math.h"
#include "data/scalar_text.h"
#include "data/variant/order.h"
#include "expr/collated.h"
#include "expr/function_call.h"

namespace firn {
namespace {

/// What text that is not constant becomes when it meets a NUMBER.
constexpr Type kNumberFromText = Type::Number(18, 5);

Type WiderNumber(const Type& a, const Type& b) {
  const int scale = std::max(a.scale, b.scale);
  const int leading = std::max(a.precision - a.scale, b.precision - b.scale);
  return Type::Number(std::min(leading + scale, kMaxPrecision), scale);
}

/// Whether a value of type `from` takes the type `to` when the two meet.
bool Yields(const Type& from, const Type& to) {
  if (to.id == TypeId::kVariant) return CanCast(from, to, CastMode::kImplicit);
  if (from.id == TypeId::kVariant) return !CanCast(to, from, CastMode::kImplicit);
  switch (from.id) {
    case TypeId::kNull:
      return true;
    case TypeId::kText:
      return to.id != TypeId::kNull && to.id != TypeId::kBinary && !to.is_semi_structured();
    case TypeId::kNumber:
      return to.id == TypeId::kFloat || to.id == TypeId::kBoolean;
    case TypeId::kFloat:
      return to.id == TypeId::kBoolean;
    case TypeId::kDate:
      return to.is_timestamp();
    default:
      return from.is_timestamp() && to.is_timestamp() && from.id < to.id;
  }
}

Type Unify(const Type& a, const Type& b) {
  if (a.id == b.id) {
    if (a.id == TypeId::kNumber) return WiderNumber(a, b);
    return {a.id, 0, std::max(a.scale, b.scale), std::max(a.length, b.length),
            Collation::Merge(Collation(a.collation), Collation(b.collation)).bits()};
  }
  const bool a_yields = Yields(a, b);
  if (!a_yields && !Yields(b, a)) {
    throw Error(errors::kCannotConvert,
                fmt::format("Can not convert parameter of type [{}] into expected type [{}]", b.ToString(),
                            a.ToString()));
  }
  Type result = a_yields ? b : a;
  const Type& other = a_yields ? a : b;
  if (other.id == TypeId::kVariant && result.id == TypeId::kText) result.length = kMaxTextLength;
  if (other.id == TypeId::kVariant && result.id == TypeId::kBinary) return Type::Binary();
  if (result.is_timestamp() || result.id == TypeId::kTime) {
    result.scale =
        other.id == TypeId::kText || other.id == TypeId::kVariant ? 9 : std::max(result.scale, other.scale);
  }
  return result;
}

ExprPtr Coerce(ExprPtr value, const Type& type, const Settings& settings) {
  return BindCast(std::move(value), type, CastMode::kImplicit, settings);
}

/// Compares `value` with a `constant` whose machine value counts in steps `unit` times finer, leaving `value`
/// bare. Null if it cannot be done.
ExprPtr CompareWithFinerConstant(CompareOp op, const ExprPtr& value, const Expr& constant, Int128 unit) {
  if (!constant.is_constant() || constant.value.is_null()) return nullptr;
  const Int128 floor = FloorDivide(constant.value.integer(), unit);
  if (floor * unit != constant.value.integer()) {
    if (op == CompareOp::kLess || op == CompareOp::kLessEqual) {
      op = CompareOp::kLessEqual;
    } else if (op == CompareOp::kGreater || op == CompareOp::kGreaterEqual) {
      op = CompareOp::kGreater;
    } else {
      return nullptr;
    }
  }
  const Type type =
      value->type.id == TypeId::kNumber ? Type::Number(kMaxPrecision, value->type.scale) : value->type;
  return MakeCompare(op, value, MakeConstant(Value::Integer(floor), type));
}

ExprPtr TextToCompareWith(const Type& number, const ExprPtr& text, const Settings& settings) {
  if (ExprPtr spelled = SpelledNumber(*text)) return spelled;
  return Coerce(text, Type::Number(kMaxPrecision, std::max(number.scale, kNumberFromText.scale)), settings);
}

bool ComparesAsItIs(const Type& type, const Type& common) {
  return type.id == common.id && type.collation == common.collation &&
         (type.id != TypeId::kNumber || type.scale == common.scale);
}

}  // namespace

Type CommonType(std::span<const ExprPtr> values, const Settings& /*settings*/) {
  Type common;
  for (const ExprPtr& value : values) common = Unify(common, value->type);
  if (common.id != TypeId::kNumber) return common;
  for (const ExprPtr& value : values) {
    if (value->type.id != TypeId::kText) continue;
    const ExprPtr spelled = SpelledNumber(*value);
    common = Unify(common, spelled ? spelled->type : kNumberFromText);
  }
  return common;
}

ExprPtr ComparisonKey(ExprPtr value) {
  if (value->type.is_semi_structured()) {
    if (!value->is_constant()) return Invoke("variant_key", {std::move(value)}, Type::Binary());
    const Value& bytes = value->value;
    return MakeConstant(bytes.is_null() ? Value() : Value::String(VariantKey(Variant(bytes.string()))),
                        Type::Binary());
  }
  if (value->type.collation != 0) return CollationKey(std::move(value));
  if (value->type.id != TypeId::kTimestampTz) return value;
  const Type type = Type::Timestamp(TypeId::kTimestampLtz, value->type.scale);
  if (value->is_constant() && !value->value.is_null()) {
    return MakeConstant(Value::Integer(TimestampTzInstant(value->value.integer())), type);
  }
  return Invoke("instant", {std::move(value)}, type);
}

ExprPtr BindComparison(CompareOp op, ExprPtr left, ExprPtr right, const Settings& settings) {
  if (left->type != right->type) {
    left = Folded(left, settings);
    right = Folded(right, settings);
  }
  if (left->is_constant() && !right->is_constant()) {
    std::swap(left, right);
    op = Flipped(op);
  }
  if (left->type.id == TypeId::kText && right->type.id == TypeId::kNumber) {
    left = TextToCompareWith(right->type, left, settings);
  } else if (right->type.id == TypeId::kText && left->type.id == TypeId::kNumber) {
    right = TextToCompareWith(left->type, right, settings);
  }

  const Type a = left->type;
  const Type b = right->type;
  ExprPtr bare;
  if (a.id == TypeId::kNumber && b.id == TypeId::kNumber && a.scale < b.scale) {
    bare = CompareWithFinerConstant(op, left, *right, PowerOfTen(b.scale - a.scale));
  } else if (a.id == TypeId::kDate && b.id == TypeId::kTimestampNtz) {
    bare = CompareWithFinerConstant(op, left, *right, kNanosPerDay);
  }
  if (bare) return bare;

  const bool has_variant = a.id == TypeId::kVariant || b.id == TypeId::kVariant;
  const bool has_boolean = a.id == TypeId::kBoolean || b.id == TypeId::kBoolean;
  const Type common = has_variant && has_boolean ? Type::Boolean() : Unify(a, b);
  const auto key = [&](ExprPtr side) {
    if (side->type.id == TypeId::kVariant && (a.is_numeric() || b.is_numeric()))
      return Folded(Invoke("numeric_key", {std::move(side)}, Type::Binary()), settings);
    if (!ComparesAsItIs(side->type, common)) side = Coerce(side, common, settings);
    return ComparisonKey(std::move(side));
  };
  return MakeCompare(op, key(std::move(left)), key(std::move(right)));
}

ExprPtr BindIn(ExprPtr value, std::vector<ExprPtr> list, const Settings& settings) {
  // Items of different types may need different casts of `value`; those that need the same share one list.
  struct Group {
    ExprPtr first_test;
    std::vector<Value> constants;
  };
  std::vector<Group> groups;
  std::vector<ExprPtr> other_tests;
  value = Folded(value, settings);
  for (ExprPtr& item : list) {
    item = Folded(item, settings);
    ExprPtr test = BindComparison(CompareOp::kEqual, value, std::move(item), settings);
    const Expr& operand = *test->args[0];
    const Expr& constant = *test->args[1];
    if (!constant.is_constant() || constant.value.is_null()) {
      other_tests.push_back(std::move(test));
      continue;
    }
    auto group = std::ranges::find_if(
        groups, [&](const Group& g) { return SameExpr(*g.first_test->args[0], operand); });
    if (group == groups.end()) group = groups.insert(group, Group{test, {}});
    group->constants.push_back(constant.value);
  }

  std::vector<ExprPtr> terms;
  terms.reserve(groups.size() + other_tests.size());
  for (auto& [test, constants] : groups) {
    terms.push_back(constants.size() == 1 ? test : MakeIn(test->args[0], std::move(constants)));
  }
  terms.insert(terms.end(), other_tests.begin(), other_tests.end());
  return MakeOr(terms);
}

ExprPtr BindCase(std::vector<ExprPtr> args, const Settings& settings) {
  const auto is_result = [&](size_t index) { return index % 2 == 1 || index + 1 == args.size(); };
  std::vector<ExprPtr> results;
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) results.push_back(args[i]);
  }
  const Type type = CommonType(results, settings);
  for (size_t i = 0; i < args.size(); ++i) {
    args[i] = is_result(i) ? Coerce(args[i], type, settings) : BindCondition(args[i], settings);
  }
  return MakeCase(std::move(args), type);
}

ExprPtr BindCondition(ExprPtr value, const Settings& settings) {
  return Coerce(std::move(value), Type::Boolean(), settings);
}

ExprPtr BindNumberLiteral(std::string_view text) {
  const size_t mantissa_end = std::min(text.find_first_of("eE"), text.size());
  const std::string_view mantissa = text.substr(0, mantissa_end);
  Int128 exponent = 0;
  const bool has_small_exponent =
      mantissa_end == text.size() ||
      ParseDecimal(text.substr(mantissa_end + 1), 9, 0, exponent) == ParseStatus::kOk;

  // The scale is how far right of the point the last digit other than zero stands.
  Int128 scale = 0;
  if (const size_t last = mantissa.find_last_of("123456789"); last != std::string_view::npos) {
    const size_t point = std::min(mantissa.find('.'), mantissa.size());
    scale = std::max<Int128>(Int128{last} - point + (last < point ? 1 : 0) - exponent, 0);
  }
  Int128 value = 0;
  if (has_small_exponent && scale <= kMaxScale &&
      ParseDecimal(text, kMaxPrecision, static_cast<int>(scale), value) == ParseStatus::kOk) {
    const auto fraction = static_cast<int>(scale);
    return MakeInteger(value, Type::Number(std::max(CountDigits(value), fraction + 1), fraction));
  }
  const std::optional<double> real = ParseDouble(text);
  if (!real) throw Error(errors::kBadNumber, fmt::format("Numeric value '{}' is not recognized", text));
  return MakeConstant(Value::Double(*real), Type::Float());
}

}  // namespace firn
