// JSON text, paths, and the types that a VARIANT holds.

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "data/variant/json.h"
#include "data/variant/path.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

using Text = std::string_view;
using Bytes = std::optional<std::string_view>;
using Call = const FunctionCall&;

template <bool kTry>
struct ParseJson {
  /// The parameter `d` lets the last of several equal keys win, and `s` forbids them.
  bool operator()(Text text, Text parameters, std::string& out) {
    if (parser.Parse(text, out, parameters.ends_with('d'))) return !out.empty();
    if (kTry) return false;
    throw parser.Failure();
  }

  JsonParser parser;
};

ExprPtr BindParseJson(Call call) {
  const std::string parameters = call.size() > 1 ? call.ConstantText(1) : "s";
  if (parameters.find_first_not_of("ds") != std::string::npos) throw call.InvalidValue(1, parameters);
  return Invoke(AsciiLower(call.name()), {call.Text(0), MakeText(parameters)}, Type::Variant());
}

struct CheckJson {
  bool operator()(Text text, std::string& out) {
    if (parser.Parse(text, out)) return false;
    out = parser.problem();
    return true;
  }

  JsonParser parser;
};

struct ToJson {
  ToJson(const Expr& /*call*/, const Settings& settings) : printer(settings.parameters) {}

  void operator()(VariantArg value, std::string& out) { printer.PrintCompact(value, out); }

  JsonPrinter printer;
};

Bytes GetMember(Variant value, Text key) { return Defined(value.Member(key)); }
Bytes GetElement(Variant value, int64_t index) { return Defined(value.Element(index)); }
Bytes GetEither(Variant value, Variant step) {
  if (step.is(VariantKind::kText)) return GetMember(value, step.string());
  if (!step.is(VariantKind::kNumber) || step.scale() > 0) return std::nullopt;
  return GetElement(value, static_cast<int64_t>(std::clamp<Int128>(step.integer(), -1, kLargestCount)));
}

ExprPtr BindGet(Call call) {
  const ExprPtr base = VariantArgument(call, 0, Parameter::kVariant);
  if (call.type(1).id == TypeId::kVariant) return Invoke("get", {base, call.arg(1)}, Type::Variant());
  if (call.type(1).id == TypeId::kText) return Invoke("get_member", {base, call.arg(1)}, Type::Variant());
  const ExprPtr index = call.Integer(1);
  // Whoever writes a[-1] hopes for the last element, and should not get NULL.
  if (index->is_constant() && !index->value.is_null() && index->value.integer() < 0)
    throw call.InvalidValue(1, FormatDecimal(index->value.integer(), 0));
  return Invoke("get_element", {base, index}, Type::Variant());
}

Bytes GetIgnoringCase(ObjectArg object, Text key) {
  if (const Bytes exact = GetMember(object, key)) return exact;
  for (size_t i = object.count(); i-- > 0;) {
    if (EqualsIgnoringCase(object.key(i), key)) return object.child(i);
  }
  return std::nullopt;
}

struct GetPath {
  Bytes operator()(VariantArg value, Text text) {
    return Defined(path.Get(text, [&] { return VariantPath(text); }).Follow(value));
  }

  LastMade<VariantPath> path;
};

ExprPtr BindExtractPathText(Call call) {
  const Settings& settings = call.settings();
  const ExprPtr value =
      call.type(0).is_semi_structured() ? call.arg(0) : BindFunction("PARSE_JSON", {call.Text(0)}, settings);
  return BindCast(BindFunction("GET_PATH", {value, call.Text(1)}, settings), Type::Text(),
                  CastMode::kExplicit, settings);
}

void TypeName(VariantArg value, std::string& out) { out = value.type_name(); }

/// What IS_<name> accepts, and AS_<name> gives.
struct HeldType {
  Text name;
  VariantKind kind;
};

constexpr HeldType kHeldTypes[] = {{"ARRAY", VariantKind::kArray},
                                   {"BINARY", VariantKind::kBinary},
                                   {"BOOLEAN", VariantKind::kBoolean},
                                   {"CHAR", VariantKind::kText},
                                   {"DATE", VariantKind::kDate},
                                   {"DATE_VALUE", VariantKind::kDate},
                                   {"DECIMAL", VariantKind::kNumber},
                                   {"DOUBLE", VariantKind::kDouble},
                                   {"INTEGER", VariantKind::kNumber},
                                   {"NULL_VALUE", VariantKind::kNull},
                                   {"NUMBER", VariantKind::kNumber},
                                   {"OBJECT", VariantKind::kObject},
                                   {"REAL", VariantKind::kDouble},
                                   {"TIME", VariantKind::kTime},
                                   {"TIMESTAMP_LTZ", VariantKind::kTimestampLtz},
                                   {"TIMESTAMP_NTZ", VariantKind::kTimestampNtz},
                                   {"TIMESTAMP_TZ", VariantKind::kTimestampTz},
                                   {"VARCHAR", VariantKind::kText}};

const HeldType& HeldTypeNamed(Text name) { return *std::ranges::find(kHeldTypes, name, &HeldType::name); }

/// Its call's second argument names the type.
class Holds {
 public:
  Holds(const Expr& call, const Settings& /*settings*/)
      : kind_(HeldTypeNamed(call.args[1]->value.string()).kind),
        whole_(call.args[1]->value.string() == "INTEGER") {}

  bool operator()(Variant value) const {
    if (kind_ == VariantKind::kDouble && value.is(VariantKind::kNumber)) return true;
    return value.is(kind_) && !(whole_ && value.scale() > 0);
  }

 private:
  VariantKind kind_;
  bool whole_;
};

struct KeepIfHolds {
  KeepIfHolds(const Expr& call, const Settings& settings) : holds(call, settings) {}

  Bytes operator()(Variant value) const { return holds(value) ? Bytes(value) : std::nullopt; }

  Holds holds;
};

ExprPtr BindIs(Call call) {
  return Invoke("holds",
                {VariantArgument(call, 0, Parameter::kVariant), MakeText(std::string(call.name().substr(3)))},
                Type::Boolean());
}

ExprPtr BindAs(Call call) {
  const HeldType& held = HeldTypeNamed(call.name().substr(3));
  Type type = TypeOfKind(held.kind);
  if (call.size() > 1) {
    const int precision = call.ConstantInteger(1, 1, kMaxPrecision);
    type = Type::Number(precision,
                        call.size() > 2 ? call.ConstantInteger(2, 0, std::min(precision, kMaxScale)) : 0);
  }
  ExprPtr kept = Invoke("keep_if_holds",
                        {VariantArgument(call, 0, Parameter::kVariant), MakeText(std::string(held.name))},
                        type.is_semi_structured() ? type : Type::Variant());
  return BindCast(std::move(kept), type, CastMode::kExplicit, call.settings());
}

Bytes StripNull(VariantArg value) { return value.is_nullish() ? std::nullopt : Bytes(value); }

}  // namespace

void AddVariants(FunctionRegistry& registry) {
  using enum Behavior;
  registry.Implement<ParseJson<false>>("parse_json", kFallible);
  registry.Implement<ParseJson<true>>("try_parse_json", kTotal);
  registry.AddRule("PARSE_JSON TRY_PARSE_JSON", {1, 2}, BindParseJson);
  registry.AddScalar<CheckJson>("CHECK_JSON", kTotal);
  registry.AddScalar<ToJson>("TO_JSON", kTotal);

  registry.Implement<GetEither>("get", kTotal);
  registry.Implement<GetMember>("get_member", kTotal);
  registry.Implement<GetElement>("get_element", kTotal);
  registry.AddRule("GET", {2, 2}, BindGet);
  registry.AddScalar<GetIgnoringCase>("GET_IGNORE_CASE", kTotal).Returns(Type::Variant());
  registry.AddScalar<GetPath>("GET_PATH", kFallible).Returns(Type::Variant());
  registry.AddRule("JSON_EXTRACT_PATH_TEXT", {2, 2}, BindExtractPathText);

  registry.AddScalar<TypeName>("TYPEOF", kTotal);
  registry.AddScalar<StripNull>("STRIP_NULL_VALUE", kTotal).Returns(Type::Variant());
  registry.Implement<Holds>("holds", kTotal);
  registry.Implement<KeepIfHolds>("keep_if_holds", kTotal);
  registry.AddRule(
      "IS_ARRAY IS_BINARY IS_BOOLEAN IS_CHAR IS_DATE IS_DATE_VALUE IS_DECIMAL IS_DOUBLE IS_INTEGER "
      "IS_NULL_VALUE "
      "IS_OBJECT IS_REAL IS_TIME IS_TIMESTAMP_LTZ IS_TIMESTAMP_NTZ IS_TIMESTAMP_TZ IS_VARCHAR",
      {1, 1}, BindIs);
  registry.AddRule(
      "AS_ARRAY AS_BINARY AS_BOOLEAN AS_CHAR AS_DATE AS_DOUBLE AS_INTEGER AS_OBJECT AS_REAL AS_TIME "
      "AS_TIMESTAMP_LTZ AS_TIMESTAMP_NTZ AS_TIMESTAMP_TZ AS_VARCHAR",
      {1, 1}, BindAs);
  registry.AddRule("AS_DECIMAL AS_NUMBER", {1, 3}, BindAs);
}

}  // namespace firn
