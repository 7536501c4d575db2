#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "data/find_text.h"
#include "data/utf8.h"
#include "expr/collated.h"
#include "expr/function_registry.h"
#include "expr/functions/collator.h"
#include "expr/functions/families.h"
#include "expr/typing.h"

namespace firn {
namespace {

using Text = std::string_view;
using Call = const FunctionCall&;

/// An implementation is told its collation by a last argument.
ExprPtr CollationConstant(Collation collation) { return MakeText(collation.ToString()); }

struct Collating {
  Collating(const Expr& call, const Settings& /*settings*/)
      : collator(Collation::Parse(call.args.back()->value.string())) {}

  Collator collator;
};

struct Key : Collating {
  using Collating::Collating;
  void operator()(Text text, std::string& out) { collator.WriteKey(text, out); }
};

struct Fold : Collating {
  using Collating::Collating;
  void operator()(Text text, std::string& out) { collator.Fold(collator.Trimmed(text), out); }
};

/// Spells each match of `sought` just as it is, so that a function that compares bytes finds the same ones.
struct Respell : Collating {
  using Collating::Collating;

  void operator()(Text text, Text sought, std::string& out) {
    collator.Fold(text, folded_text);
    collator.Fold(sought, folded_sought);
    Text rest = folded_text;
    for (size_t at = 0; !sought.empty() && (at = FindText(rest, folded_sought)) != Text::npos;) {
      const size_t before = CountCharacters(rest.substr(0, at));
      out.append(text.substr(0, CharacterOffset(text, before))).append(sought);
      text.remove_prefix(CharacterOffset(text, before + CountCharacters(sought)));
      rest.remove_prefix(at + folded_sought.size());
    }
    out += text;
  }

  std::string folded_text;
  std::string folded_sought;
};

/// What a function does about the collation of its arguments.
enum class Treatment : uint8_t {
  kPassesOn,  ///< Its result has the collation.
  kTests,     ///< It looks for one of its first two arguments in the other.
  kLocates,   ///< Likewise, and says where.
  kCuts,      ///< It cuts its first argument where the second is found.
  kRefuses,
};

struct Treated {
  Text name;
  Treatment treatment;
};

// Those that keep their first argument's type, such as SUBSTR, pass its collation on by themselves.
constexpr Treated kTreated[] = {
    {"||", Treatment::kPassesOn},        {"CONCAT", Treatment::kPassesOn},
    {"CONCAT_WS", Treatment::kPassesOn}, {"INSERT", Treatment::kPassesOn},
    {"LPAD", Treatment::kPassesOn},      {"RPAD", Treatment::kPassesOn},
    {"REPEAT", Treatment::kPassesOn},    {"UPPER", Treatment::kPassesOn},
    {"TO_CHAR", Treatment::kPassesOn},   {"TO_VARCHAR", Treatment::kPassesOn},
    {"CONTAINS", Treatment::kTests},     {"STARTSWITH", Treatment::kTests},
    {"ENDSWITH", Treatment::kTests},     {"LIKE", Treatment::kTests},
    {"ILIKE", Treatment::kTests},        {"POSITION", Treatment::kLocates},
    {"CHARINDEX", Treatment::kLocates},  {"REPLACE", Treatment::kCuts},
    {"SPLIT", Treatment::kCuts},         {"SPLIT_PART", Treatment::kCuts},
    {"RLIKE", Treatment::kRefuses},      {"TRANSLATE", Treatment::kRefuses},
    {"STRTOK", Treatment::kRefuses},     {"STRTOK_TO_ARRAY", Treatment::kRefuses}};

std::optional<Treatment> TreatmentOf(Text name) {
  if (name.starts_with("REGEXP")) return Treatment::kRefuses;
  const Treated* found = std::ranges::find(kTreated, name, &Treated::name);
  return found == std::end(kTreated) ? std::nullopt : std::optional(found->treatment);
}

/// Rewrites the arguments of a search, which have no collation any more, so that bytes decide as it would.
void PrepareSearch(Call call, Treatment treatment, Collation collation, std::vector<ExprPtr>& args) {
  if (treatment == Treatment::kRefuses) {
    throw Error(errors::kInvalidArgumentTypes, fmt::format("Function {} does not support collation: {}.",
                                                           call.name(), collation.ToString()));
  }
  const bool trims = collation.trims_left() || collation.trims_right();
  if (collation.Has(Collation::Specifier::kPunctuationInsensitive) ||
      (trims && treatment != Treatment::kTests))
    throw NotImplemented(fmt::format("{} under the collation '{}'", call.name(), collation.ToString()));

  const FunctionCall plain(call.name(), args, call.settings());
  const ExprPtr rules = CollationConstant(collation);
  if (treatment == Treatment::kCuts) {
    args[0] = Invoke("respell", {plain.Text(0), plain.Text(1), rules}, Type::Text());
    return;
  }
  // LIKE's escape character must still be found in its pattern.
  const size_t texts = treatment == Treatment::kTests ? args.size() : 2;
  for (size_t i = 0; i < texts; ++i) {
    if (args[i]->type.id != TypeId::kNull)
      args[i] = Folded(Invoke("fold", {plain.Text(i), rules}, Type::Text()), call.settings());
  }
}

ExprPtr BindCollate(Call call) {
  return WithCollation(call.Text(0), Collation::Parse(call.ConstantText(1)).Explicit());
}

ExprPtr BindCollation(Call call) {
  const Collation collation(call.Text(0)->type.collation);
  return MakeConstant(collation.empty() ? Value() : Value::String(collation.ToString()), Type::Text());
}

}  // namespace

ExprPtr WithCollation(ExprPtr text, Collation collation) {
  Type type = text->type;
  if (type.id != TypeId::kText || type.collation == collation.bits()) return text;
  type.collation = collation.bits();
  return text->is_constant() ? MakeConstant(text->value, type) : Invoke("retype", {std::move(text)}, type);
}

ExprPtr CollationKey(ExprPtr text) {
  const Collation collation(text->type.collation);
  if (collation.is_plain()) return text;
  const bool is_constant = text->is_constant();
  ExprPtr key = Invoke("collation_key", {std::move(text), CollationConstant(collation)}, Type::Binary());
  return is_constant ? Folded(key, {}) : key;
}

ExprPtr BindCollatedCall(const FunctionCall& call) {
  const std::optional<Treatment> treatment = TreatmentOf(call.name());
  if (!treatment) return nullptr;
  Collation collation;
  std::vector<ExprPtr> args = call.args();
  for (ExprPtr& arg : args) {
    collation = Collation::Merge(collation, Collation(arg->type.collation));
    arg = WithCollation(arg, Collation());
  }
  if (treatment != Treatment::kPassesOn && !collation.is_plain())
    PrepareSearch(call, *treatment, collation, args);
  return WithCollation(BindFunction(call.name(), std::move(args), call.settings()), collation);
}

void AddCollation(FunctionRegistry& registry) {
  registry.Implement<Key>("collation_key", Behavior::kTotal);
  registry.Implement<Fold>("fold", Behavior::kTotal);
  registry.Implement<Respell>("respell", Behavior::kTotal);
  registry.AddRule("COLLATE", {2, 2}, BindCollate);
  registry.AddRule("COLLATION", {1, 1}, BindCollation);
}

}  // namespace firn
