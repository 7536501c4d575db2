#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/error_codes.h"
#include "data/utf8.h"
#include "data/variant/json.h"
#include "data/variant/order.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

using Text = std::string_view;
using Bytes = std::optional<std::string_view>;
using Call = const FunctionCall&;

/// Code for one row, from a function that fills the array that it is given first.
template <auto kFill>
struct MakesArray;
template <class... Params, void (*kFill)(ContainerBuilder&, Params...)>
struct MakesArray<kFill> {
  void operator()(Params... params, std::string& out) {
    array.Clear();
    kFill(array, params...);
    array.FinishArray(out);
  }

  ContainerBuilder array;
};

class Construct final : public Kernel {
 public:
  Vector Run(std::span<const Vector> args, size_t rows) override {
    row_kernel::Output output(Physical::kString, {}, rows);
    ContainerBuilder array;
    for (size_t row = 0; row < rows; ++row) {
      for (const Vector& arg : args) array.Add(arg.StringAt(row).view());
      array.FinishArray(output.EmptyText());
      output.SetText(row);
    }
    return output.Finish();
  }
};

ExprPtr BindConstruct(Call call) {
  std::vector<ExprPtr> elements;
  elements.reserve(call.size());
  for (size_t i = 0; i < call.size(); ++i) elements.push_back(VariantArgument(call, i, Parameter::kElement));
  if (!elements.empty()) return Invoke("array_construct", std::move(elements), Type::Array());
  std::string empty;
  ContainerBuilder().FinishArray(empty);
  return MakeConstant(Value::String(std::move(empty)), Type::Array());
}

/// A negative position counts from the end.
int64_t FromStart(Variant array, int64_t position) {
  return position < 0 ? position + static_cast<int64_t>(array.count()) : position;
}
size_t Clamped(Variant array, int64_t position) { return std::max<int64_t>(FromStart(array, position), 0); }

void Append(ContainerBuilder& out, ArrayArg array, ElementArg element) {
  out.AddElements(array);
  out.Add(element);
}

void Prepend(ContainerBuilder& out, ArrayArg array, ElementArg element) {
  out.Add(element);
  out.AddElements(array);
}

void Cat(ContainerBuilder& out, ArrayArg first, ArrayArg second) {
  out.AddElements(first);
  out.AddElements(second);
}

/// A position outside the array leaves a gap of undefined elements.
void Insert(ContainerBuilder& out, ArrayArg array, int64_t position, ElementArg element) {
  const size_t at = Clamped(array, position);
  out.AddElements(array, 0, at);
  for (size_t i = array.count(); i < at; ++i) out.EndItem();
  out.Add(element);
  for (int64_t i = FromStart(array, position); i < 0; ++i) out.EndItem();
  out.AddElements(array, at);
}

void RemoveAt(ContainerBuilder& out, ArrayArg array, int64_t position) {
  const int64_t at = FromStart(array, position);
  if (at < 0) return out.AddElements(array);
  out.AddElements(array, 0, at);
  out.AddElements(array, at + 1);
}

void Slice(ContainerBuilder& out, ArrayArg array, int64_t from, int64_t to) {
  out.AddElements(array, Clamped(array, from), Clamped(array, to));
}

void Reverse(ContainerBuilder& out, ArrayArg array) {
  for (size_t i = array.count(); i-- > 0;) out.Add(array.child(i));
}

void Repeat(ContainerBuilder& out, ElementArg element, int64_t count) {
  for (; count > 0; --count) out.Add(element);
}

template <bool kKeepsJsonNull>
void Compact(ContainerBuilder& out, ArrayArg array) {
  for (size_t i = 0; i < array.count(); ++i) {
    if (kKeepsJsonNull ? !array.child(i).empty() : !array.child(i).is_nullish()) out.Add(array.child(i));
  }
}

void Remove(ContainerBuilder& out, ArrayArg array, VariantArg value) {
  const std::string key = VariantKey(value);
  for (size_t i = 0; i < array.count(); ++i) {
    if (VariantKey(array.child(i)) != key) out.Add(array.child(i));
  }
}

void Distinct(ContainerBuilder& out, ArrayArg array) {
  std::unordered_set<std::string> seen;
  for (size_t i = 0; i < array.count(); ++i) {
    if (seen.insert(VariantKey(array.child(i))).second) out.Add(array.child(i));
  }
}

std::unordered_map<std::string, int64_t> CountByKey(Variant array) {
  std::unordered_map<std::string, int64_t> counts;
  for (size_t i = 0; i < array.count(); ++i) ++counts[VariantKey(array.child(i))];
  return counts;
}

/// Pairs each element of `array` with an equal one of `other`, and keeps those with a partner or those
/// without.
template <bool kKeepsPaired>
void Match(ContainerBuilder& out, ArrayArg array, ArrayArg other) {
  auto unpaired = CountByKey(other);
  for (size_t i = 0; i < array.count(); ++i) {
    const bool is_paired = unpaired[VariantKey(array.child(i))]-- > 0;
    if (is_paired == kKeepsPaired) out.Add(array.child(i));
  }
}

bool Overlap(ArrayArg array, ArrayArg other) {
  const auto counts = CountByKey(other);
  for (size_t i = 0; i < array.count(); ++i) {
    if (counts.contains(VariantKey(array.child(i)))) return true;
  }
  return false;
}

void Sort(ContainerBuilder& out, ArrayArg array, bool ascending, bool nulls_first) {
  std::vector<std::pair<std::string, size_t>> order(array.count());
  for (size_t i = 0; i < order.size(); ++i) {
    auto& [key, index] = order[i];
    index = i;
    key = array.child(i).empty() == nulls_first ? "0" : "1";
    AppendVariantKey(array.child(i), key);
    if (!ascending) InvertKey(key, 1);
  }
  std::ranges::sort(order);
  for (const auto& [key, index] : order) out.Add(array.child(index));
}

ExprPtr BindSort(Call call) {
  const ExprPtr ascending = call.size() > 1 ? call.As(1, Type::Boolean()) : MakeBoolean(true);
  const ExprPtr nulls_first = call.size() > 2 ? call.As(2, Type::Boolean()) : MakeNot(ascending);
  return Invoke("array_sort", {VariantArgument(call, 0, Parameter::kArray), ascending, nulls_first},
                Type::Array());
}

template <bool kGreatest>
Bytes Extreme(ArrayArg array) {
  Variant best;
  std::string best_key;
  for (size_t i = 0; i < array.count(); ++i) {
    const Variant element = array.child(i);
    if (element.empty()) continue;
    std::string key = VariantKey(element);
    if (!best.empty() && (kGreatest ? key <= best_key : key >= best_key)) continue;
    best = element;
    best_key = std::move(key);
  }
  return Defined(best);
}

std::optional<int32_t> Position(SoughtArg value, ArrayArg array) {
  const std::string key = VariantKey(value);
  std::string candidate;
  for (size_t i = 0; i < array.count(); ++i) {
    candidate.clear();
    AppendVariantKey(array.child(i), candidate);
    if (candidate == key) return static_cast<int32_t>(i);
  }
  return std::nullopt;
}

std::optional<bool> Contains(SoughtArg value, ArrayArg array) {
  if (Position(value, array)) return true;
  return value.empty() ? std::nullopt : std::optional(false);
}

bool Flatten(ArrayArg arrays, std::string& out) {
  ContainerBuilder flat;
  for (size_t i = 0; i < arrays.count(); ++i) {
    const Variant array = arrays.child(i);
    if (array.is_nullish()) return false;
    if (!array.is(VariantKind::kArray)) {
      throw Error(errors::kInvalidArgument,
                  "Not an array: 'Input argument to ARRAY_FLATTEN is not an array of arrays'");
    }
    flat.AddElements(array);
  }
  flat.FinishArray(out);
  return true;
}

void GenerateRange(ContainerBuilder& out, Int128 start, Int128 stop, Int128 step) {
  if (step == 0) throw Error(errors::kInvalidArgument, "The step of ARRAY_GENERATE_RANGE cannot be 0");
  for (Int128 value = start; step > 0 ? value < stop : value > stop;) {
    WriteVariantNumber(value, 0, out.item());
    out.EndItem();
    if (__builtin_add_overflow(value, step, &value)) break;
  }
}

/// Takes an array of the arrays.
void Zip(ContainerBuilder& out, ArrayArg arrays) {
  size_t longest = 1;
  for (size_t i = 0; i < arrays.count(); ++i) longest = std::max(longest, arrays.child(i).count());
  std::string null;
  WriteVariantNull(null);
  ContainerBuilder object;
  for (int64_t at = 0; std::cmp_less(at, longest); ++at) {
    for (size_t i = 0; i < arrays.count(); ++i) {
      const Variant element = arrays.child(i).Element(at);
      object.Add("$" + std::to_string(i + 1), element.empty() ? Variant(null) : element);
    }
    object.FinishObject(out.item());
    out.EndItem();
  }
}

ExprPtr BindZip(Call call) {
  std::vector<ExprPtr> arrays;
  arrays.reserve(call.size());
  for (size_t i = 0; i < call.size(); ++i) arrays.push_back(VariantArgument(call, i, Parameter::kArray));
  return Invoke("arrays_zip", {Invoke("array_construct", std::move(arrays), Type::Array())}, Type::Array());
}

struct Join {
  Join(const Expr& /*call*/, const Settings& settings) : printer(settings.parameters) {}

  void operator()(ArrayArg array, Text separator, std::string& out) {
    for (size_t i = 0; i < array.count(); ++i) {
      if (i > 0) out += separator;
      if (!array.child(i).is_nullish()) printer.PrintBare(array.child(i), out);
      if (out.size() / 4 > kMaxTextLength) CheckTextLength(out.size());
    }
  }

  JsonPrinter printer;
};

void Split(ContainerBuilder& out, Text text, Text separator) {
  for (size_t at = 0; !separator.empty() && (at = text.find(separator)) != Text::npos;) {
    out.AddText(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  out.AddText(text);
}

void Tokenize(ContainerBuilder& out, Text text, Text delimiters) {
  size_t start = 0;
  for (size_t at = 0; at < text.size();) {
    const Text character = text.substr(at, CharacterBytes(text[at]));
    if (delimiters.contains(character)) {
      if (at > start) out.AddText(text.substr(start, at - start));
      start = at + character.size();
    }
    at += character.size();
  }
  if (start < text.size()) out.AddText(text.substr(start));
}

template <auto kFill>
Overload& AddArrayMaker(FunctionRegistry& registry, std::string_view name,
                        Behavior behavior = Behavior::kTotal) {
  return registry.AddScalar<MakesArray<kFill>>(name, behavior).Returns(Type::Array());
}

}  // namespace

void AddArrays(FunctionRegistry& registry) {
  using enum Behavior;
  registry.ImplementKernel<Construct>("array_construct", kTotal, KernelInput::kValues);
  registry.AddRule("ARRAY_CONSTRUCT", {}, BindConstruct);
  registry.Implement<MakesArray<Compact<true>>>("array_of_defined", kTotal);
  registry.AddRule("ARRAY_CONSTRUCT_COMPACT", {}, [](Call call) {
    return Invoke("array_of_defined", {BindConstruct(call)}, Type::Array());
  });
  AddArrayMaker<GenerateRange>(registry, "ARRAY_GENERATE_RANGE", kFallible).Defaults({Value::Integer(1)});
  AddArrayMaker<Repeat>(registry, "ARRAY_REPEAT", kFallible);
  AddArrayMaker<Split>(registry, "SPLIT");
  AddArrayMaker<Tokenize>(registry, "STRTOK_TO_ARRAY").Defaults({Value::String(" ")});

  AddArrayMaker<Append>(registry, "ARRAY_APPEND");
  AddArrayMaker<Prepend>(registry, "ARRAY_PREPEND");
  AddArrayMaker<Cat>(registry, "ARRAY_CAT");
  AddArrayMaker<Insert>(registry, "ARRAY_INSERT", kFallible);
  AddArrayMaker<Remove>(registry, "ARRAY_REMOVE");
  AddArrayMaker<RemoveAt>(registry, "ARRAY_REMOVE_AT");
  AddArrayMaker<Slice>(registry, "ARRAY_SLICE");
  AddArrayMaker<Reverse>(registry, "ARRAY_REVERSE");
  AddArrayMaker<Compact<false>>(registry, "ARRAY_COMPACT");
  AddArrayMaker<Distinct>(registry, "ARRAY_DISTINCT");
  AddArrayMaker<Match<true>>(registry, "ARRAY_INTERSECTION");
  AddArrayMaker<Match<false>>(registry, "ARRAY_EXCEPT");
  registry.AddScalar<Flatten>("ARRAY_FLATTEN", kFallible).Returns(Type::Array());
  registry.Implement<MakesArray<Sort>>("array_sort", kTotal);
  registry.AddRule("ARRAY_SORT", {1, 3}, BindSort);
  registry.Implement<MakesArray<Zip>>("arrays_zip", kTotal);
  registry.AddRule("ARRAYS_ZIP", {1}, BindZip);

  registry.AddLambda("ARRAY_SIZE", kTotal,
                     [](ArrayArg array) { return static_cast<int32_t>(array.count()); });
  registry.AddScalar<Contains>("ARRAY_CONTAINS", kTotal);
  registry.AddScalar<Position>("ARRAY_POSITION", kTotal);
  registry.AddScalar<Overlap>("ARRAYS_OVERLAP", kTotal);
  registry.AddScalar<Extreme<false>>("ARRAY_MIN", kTotal).Returns(Type::Variant());
  registry.AddScalar<Extreme<true>>("ARRAY_MAX", kTotal).Returns(Type::Variant());
  registry.AddScalar<Join>("ARRAY_TO_STRING", kFallible);
}

}  // namespace firn
