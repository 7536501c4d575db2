// TO_<type> and TRY_TO_<type>: casts that may take a format.

#include <fmt/format.h>

#include "base/error_codes.h"
#include "data/number_format.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/functions/temporal.h"
#include "expr/typing.h"

namespace firn {
namespace {

const NumberFormat& Compiled(LastMade<NumberFormat>& last, std::string_view model) {
  return last.Get(model, [&] { return NumberFormat(model); });
}

struct PrintNumber {
  PrintNumber(const Expr& call, const Settings& /*settings*/) : scale(call.args[0]->type.scale) {}

  void operator()(Int128 value, std::string_view model, std::string& out) {
    Compiled(format, model).Print(value, scale, out);
  }

  int scale;
  LastMade<NumberFormat> format;
};

struct PrintFloat {
  void operator()(double value, std::string_view model, std::string& out) {
    Compiled(format, model).Print(value, out);
  }

  LastMade<NumberFormat> format;
};

/// Rewrites a formatted number as a plain one.
template <bool kTry>
struct Unformat {
  bool operator()(std::string_view text, std::string_view model, std::string& out) {
    if (Compiled(format, model).Parse(text, out)) return true;
    if (kTry) return false;
    throw Error(errors::kBadNumberFormat,
                fmt::format("Can't parse '{}' as number with format '{}'", text, model));
  }

  LastMade<NumberFormat> format;
};

bool IsTry(const FunctionCall& call) { return call.name().starts_with("TRY_"); }
CastMode ModeOf(const FunctionCall& call) { return IsTry(call) ? CastMode::kTry : CastMode::kExplicit; }

/// Converts the first argument, with the second as its format if `has_format`.
ExprPtr ConvertTo(const FunctionCall& call, const Type& type, bool has_format) {
  if (!has_format) return BindCast(call.arg(0), type, ModeOf(call), call.settings());
  const TypeId from = call.type(0).id;
  if (from != TypeId::kText && from != TypeId::kVariant && from != TypeId::kNull) throw call.Mismatch();
  if (!type.is_numeric()) {
    const std::string_view tolerant = type.id == TypeId::kBinary ? "try_decode" : "try_parse";
    return Invoke(IsTry(call) ? tolerant : "parse", {call.Text(0), call.Text(1)}, type);
  }
  ExprPtr plain =
      Invoke(IsTry(call) ? "try_unformat" : "unformat", {call.Text(0), call.Text(1)}, Type::Text());
  return BindCast(std::move(plain), type, ModeOf(call), call.settings());
}

ExprPtr ConvertTo(const FunctionCall& call, const Type& type) {
  return ConvertTo(call, type, call.size() > 1);
}

ExprPtr BindToNumber(const FunctionCall& call) {
  const bool has_format =
      call.size() > 1 && (call.type(1).id == TypeId::kText || call.type(1).id == TypeId::kNull);
  const size_t first = has_format ? 2 : 1;
  if (call.size() > first + 2) throw call.Mismatch();
  const int precision = call.size() > first ? call.ConstantInteger(first, 1, kMaxPrecision) : kMaxPrecision;
  const int scale =
      call.size() > first + 1 ? call.ConstantInteger(first + 1, 0, std::min(precision, kMaxScale)) : 0;
  return ConvertTo(call, Type::Number(precision, scale), has_format);
}

ExprPtr BindToTimestamp(const FunctionCall& call) {
  const Type type = Type::Timestamp(TimestampKindNamed(call.name(), call.settings()));
  const bool is_variant = call.type(0).id == TypeId::kVariant;
  if (call.size() == 1 || IsTry(call) || call.type(is_variant ? 1 : 0).id != TypeId::kNumber)
    return ConvertTo(call, type);
  const ExprPtr count = is_variant ? call.Integer(0) : call.arg(0);
  const Type epoch = Type::Timestamp(type.id == TypeId::kTimestampNtz ? type.id : TypeId::kTimestampLtz);
  ExprPtr instant = Invoke("from_epoch", {count, MakeInteger(call.ConstantInteger(1, 0, 9))}, epoch);
  return BindCast(std::move(instant), type, CastMode::kExplicit, call.settings());
}

ExprPtr BindToText(const FunctionCall& call) {
  if (call.size() == 1) return ConvertTo(call, Type::Text());
  const auto print = [&](std::string_view name) {
    return Invoke(name, {call.arg(0), call.Text(1)}, Type::Text());
  };
  switch (call.type(0).id) {
    case TypeId::kNull:
      return MakeNull(Type::Text());
    case TypeId::kNumber:
      return print("format_number");
    case TypeId::kFloat:
      return print("format_float");
    case TypeId::kBinary:
      return print("print_binary");
    case TypeId::kText:
    case TypeId::kBoolean:
    case TypeId::kVariant:
      throw call.Mismatch();
    default:
      return Invoke("print", {call.Temporal(0), call.Text(1)}, Type::Text());
  }
}

/// Unlike TO_DATE and TO_TIME, these also read a number as an epoch.
ExprPtr BindDateOrTime(const FunctionCall& call) {
  const Type type = call.name() == "DATE" ? Type::Date() : Type::Time();
  if (call.size() > 1 || call.type(0).id != TypeId::kNumber) return ConvertTo(call, type);
  return BindCast(call.Text(0), type, CastMode::kExplicit, call.settings());
}

}  // namespace

void AddConversion(FunctionRegistry& registry) {
  using enum Behavior;
  registry.Implement<PrintNumber>("format_number", kFallible);
  registry.Implement<PrintFloat>("format_float", kFallible);
  registry.Implement<Unformat<false>>("unformat", kFallible);
  registry.Implement<Unformat<true>>("try_unformat", kFallible);

  registry.AddRule("TO_CHAR TO_VARCHAR", {1, 2}, BindToText);
  registry.AddRule("TO_NUMBER TO_DECIMAL TO_NUMERIC TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC", {1, 4},
                   BindToNumber);
  registry.AddRule("TO_DOUBLE TRY_TO_DOUBLE", {1, 2},
                   [](const FunctionCall& call) { return ConvertTo(call, Type::Float()); });
  registry.AddRule("TO_BOOLEAN TRY_TO_BOOLEAN", {1, 1},
                   [](const FunctionCall& call) { return ConvertTo(call, Type::Boolean()); });
  registry.AddRule("TO_BINARY TRY_TO_BINARY", {1, 2},
                   [](const FunctionCall& call) { return ConvertTo(call, Type::Binary()); });
  registry.AddRule("TO_DATE TRY_TO_DATE", {1, 2},
                   [](const FunctionCall& call) { return ConvertTo(call, Type::Date()); });
  registry.AddRule("TO_TIME TRY_TO_TIME", {1, 2},
                   [](const FunctionCall& call) { return ConvertTo(call, Type::Time()); });
  registry.AddRule("DATE TIME", {1, 2}, BindDateOrTime);
  registry.AddRule(
      "TO_TIMESTAMP TO_TIMESTAMP_NTZ TO_TIMESTAMP_LTZ TO_TIMESTAMP_TZ "
      "TRY_TO_TIMESTAMP TRY_TO_TIMESTAMP_NTZ TRY_TO_TIMESTAMP_LTZ TRY_TO_TIMESTAMP_TZ",
      {1, 2}, BindToTimestamp);
}

}  // namespace firn
