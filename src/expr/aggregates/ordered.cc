#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/error_codes.h"
#include "data/decimal.h"
#include "data/hash.h"
#include "data/int_math.h"
#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/collated.h"
#include "expr/function_call.h"
#include "expr/typing.h"

// Aggregates that keep all of a group's values, and sort them at the end.
namespace firn {
namespace {

constexpr Type kFractionType = Type::Number(19, 18);
constexpr Int128 kWhole = PowerOfTen(kFractionType.scale);

struct Less {
  bool operator()(double a, double b) const { return CompareDoubles(a, b) < 0; }
  bool operator()(Int128 a, Int128 b) const { return a < b; }
  bool operator()(const std::string& a, const std::string& b) const { return a < b; }
};

Value AsValue(double value) { return Value::Double(value); }
Value AsValue(Int128 value) { return Value::Integer(value); }
Value AsValue(const std::string& value) { return Value::String(value); }

/// Keeps the values of the first argument.
template <class T>
struct Keeping {
  using State = std::vector<T>;
  static constexpr unsigned kRequired = 1;

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    if constexpr (std::is_same_v<T, std::string>) {
      return sizeof(T) + state.emplace_back(args[0].StringAt(row).view()).size();
    } else {
      state.push_back(args[0].data<T>()[row]);
      return sizeof(T);
    }
  }
  static size_t Merge(State& state, const State& other) {
    state.insert(state.end(), other.begin(), other.end());
    return other.size() * sizeof(T);
  }
};

double Interpolate(double low, double high, Int128 fraction) {
  return low == high ? low : low + ((high - low) * DecimalToDouble(fraction, kFractionType.scale));
}

Int128 Interpolate(Int128 low, Int128 high, Int128 fraction) {
  const auto part = [](Int128 value, Int128 share) { return *MultiplyDivide(value, share, kWhole); };
  if (low < 0 && high > 0) return part(low, kWhole - fraction) + part(high, fraction);
  // From the end nearer to zero, so that a half rounds away from it.
  return low >= 0 ? low + part(high - low, fraction) : high - part(high - low, kWhole - fraction);
}

template <class T>
struct Percentile : Keeping<T> {
  Int128 fraction;
  bool interpolates;
  bool descending;

  Value Finish(std::vector<T>& values) const {
    if (values.empty()) return {};
    const auto count = static_cast<Int128>(values.size());
    const auto nth = [&](Int128 index) {
      const auto place = values.begin() + static_cast<ptrdiff_t>(index);
      std::nth_element(values.begin(), place, values.end(), Less());
      return place;
    };
    if (!interpolates) {
      const Int128 index = std::max<Int128>(((fraction * count) - 1) / kWhole, 0);
      return AsValue(*nth(descending ? count - 1 - index : index));
    }
    const Int128 position = (descending ? kWhole - fraction : fraction) * (count - 1);
    const auto low = nth(position / kWhole);
    if (position % kWhole == 0) return AsValue(*low);
    return AsValue(Interpolate(*low, *std::min_element(low + 1, values.end(), Less()), position % kWhole));
  }
};

/// The arguments are the value, and constants: the fraction, and whether the order is descending.
std::unique_ptr<Accumulator> MakePercentile(const AggregateCall& call, const Settings&) {
  const Int128 fraction = call.args[1]->value.integer();
  const bool interpolates = call.function == "PERCENTILE_CONT";
  const bool descending = call.args[2]->value.boolean();
  if (call.type.id == TypeId::kFloat)
    return MakePerGroup(call, Percentile<double>{{}, fraction, interpolates, descending});
  return MakePerGroup(call, Percentile<Int128>{{}, fraction, interpolates, descending});
}

/// Argument `index`, which must be a constant, as a `type`.
ExprPtr ConstantArg(const AggregateBinding& binding, size_t index, const Type& type) {
  const ExprPtr value = Folded(binding.arg(index), binding.settings);
  if (!value->is_constant()) {
    throw Error(errors::kArgumentNotConstant, fmt::format("argument {} to function {} needs to be constant",
                                                          index + 1, binding.request.name));
  }
  return Folded(BindCast(value, type, CastMode::kImplicit, binding.settings), binding.settings);
}

ExprPtr Fraction(const AggregateBinding& binding, size_t index) {
  ExprPtr fraction = ConstantArg(binding, index, kFractionType);
  const Value& value = fraction->value;
  if (!fraction->is_constant() || value.is_null() || value.integer() < 0 || value.integer() > kWhole) {
    throw Error(errors::kInvalidParameter,
                "The percentile of " + binding.request.name + " must be a constant between 0 and 1.");
  }
  return fraction;
}

ExprPtr Interpolated(const AggregateBinding& binding, ExprPtr value, ExprPtr fraction, bool descending) {
  Type type = value->type;
  if (type.id == TypeId::kNumber)
    type = Type::Number(std::min(type.precision + 3, kMaxPrecision), std::min(type.scale + 3, kMaxScale));
  return binding.Accumulate("PERCENTILE_CONT",
                            {BindCast(std::move(value), type, CastMode::kExplicit, binding.settings),
                             std::move(fraction), MakeBoolean(descending)},
                            type);
}

ExprPtr BindMedian(const AggregateBinding& binding) {
  return Interpolated(binding, binding.NumericArg(), MakeInteger(kWhole / 2, kFractionType), false);
}

/// Gives the exact percentile.
ExprPtr BindApproximatePercentile(const AggregateBinding& binding) {
  return Interpolated(binding,
                      BindCast(binding.NumericArg(), Type::Float(), CastMode::kImplicit, binding.settings),
                      Fraction(binding, 1), false);
}

ExprPtr BindPercentile(const AggregateBinding& binding) {
  const AggregateRequest& request = binding.request;
  if (request.order_by.size() != 1) {
    throw Error(errors::kInvalidStatement,
                "Function " + request.name + " requires WITHIN GROUP with one ORDER BY expression.");
  }
  const SortKey& key = request.order_by[0];
  const AggregateRequest of_key{.name = request.name, .args = {key.value}};
  const ExprPtr value = AggregateBinding{of_key, binding.declare, binding.settings}.NumericArg();
  if (request.name == "PERCENTILE_CONT")
    return Interpolated(binding, value, Fraction(binding, 0), key.descending);
  return binding.Accumulate(request.name, {value, Fraction(binding, 0), MakeBoolean(key.descending)},
                            value->type);
}

/// Of equally frequent values, the least.
template <class T>
struct Mode : Keeping<T> {
  static Value Finish(std::vector<T>& values) {
    std::sort(values.begin(), values.end(), Less());
    size_t best = 0;
    size_t best_count = 0;
    for (size_t first = 0, i = 0; i < values.size(); ++i) {
      if (Less()(values[first], values[i])) first = i;
      if (i + 1 - first <= best_count) continue;
      best = first;
      best_count = i + 1 - first;
    }
    return values.empty() ? Value() : AsValue(values[best]);
  }
};

std::unique_ptr<Accumulator> MakeMode(const AggregateCall& call, const Settings&) {
  if (call.type.id == TypeId::kFloat) return MakePerGroup(call, Mode<double>());
  if (call.type.representation() == Representation::kString) return MakePerGroup(call, Mode<std::string>());
  return MakePerGroup(call, Mode<Int128>());
}

ExprPtr BindMode(const AggregateBinding& binding) {
  if (!Collation(binding.arg()->type.collation).is_plain()) throw NotImplemented("MODE under a collation");
  return binding.Accumulate("MODE", {binding.arg()}, binding.arg()->type);
}

/// Appends bytes that order as `key` orders the row, whatever follows them.
void AppendSortBytes(const SortKey& key, const Vector& values, size_t row, std::string& bytes) {
  bytes.push_back(values.IsNull(row) == key.nulls_first ? 0 : 1);
  if (values.IsNull(row)) return;
  const auto put = [&](unsigned byte) { bytes.push_back(static_cast<char>(key.descending ? ~byte : byte)); };
  const auto put_word = [&](uint64_t word) {
    for (int shift = 56; shift >= 0; shift -= 8) put(word >> shift);
  };
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if (values.physical() == Physical::kString) {
    for (const char byte : values.StringAt(row).view()) {
      put(byte);
      if (byte == 0) put(1);
    }
    put(0);
    put(0);
  } else if (values.physical() == Physical::kDouble) {
    const uint64_t bits = CanonicalBits(values.DoubleAt(row));
    put_word((bits & kSign) != 0 ? ~bits : bits | kSign);
  } else {
    put_word(static_cast<uint64_t>(values.IntegerAt(row) >> 64) ^ kSign);
    put_word(static_cast<uint64_t>(values.IntegerAt(row)));
  }
}

/// The arguments are the text and the constant delimiter.
struct JoinedText {
  struct Item {
    std::string bytes;  // The sort keys, then the text.
    size_t text_start;
  };
  using State = std::vector<Item>;
  static constexpr unsigned kRequired = 1;

  std::string delimiter;
  std::vector<SortKey> order;

  size_t Add(State& state, std::span<const Vector> args, size_t row) const {
    Item& item = state.emplace_back();
    for (size_t i = 0; i < order.size(); ++i) AppendSortBytes(order[i], args[2 + i], row, item.bytes);
    item.text_start = item.bytes.size();
    item.bytes += args[0].StringAt(row).view();
    return sizeof item + item.bytes.size();
  }
  static size_t Merge(State& state, const State& other) {
    size_t bytes = 0;
    for (const Item& item : other) bytes += sizeof item + state.emplace_back(item).bytes.size();
    return bytes;
  }
  Value Finish(State& state) const {
    if (!order.empty()) {
      std::ranges::stable_sort(state, {}, [](const Item& item) {
        return std::string_view(item.bytes).substr(0, item.text_start);
      });
    }
    std::string text;
    for (const Item& item : state) {
      if (&item != state.data()) text += delimiter;
      text.append(item.bytes, item.text_start);
      if (text.size() > kMaxTextLength)
        throw Error(errors::kTextTooLong, "Result of LISTAGG exceeds the size limit of 16777216 bytes.");
    }
    return Value::String(std::move(text));
  }
};

std::unique_ptr<Accumulator> MakeJoinedText(const AggregateCall& call, const Settings&) {
  return MakePerGroup(call, JoinedText{call.args[1]->value.string(), call.order_by});
}

ExprPtr BindJoinedText(const AggregateBinding& binding) {
  const AggregateRequest& request = binding.request;
  for (const SortKey& key : request.order_by) {
    if (request.distinct && !SameExpr(*key.value, *ComparisonKey(binding.arg()))) {
      throw Error(errors::kInvalidStatement,
                  "With DISTINCT, LISTAGG can only be ordered by the expression that it lists.");
    }
  }
  const ExprPtr delimiter = request.args.size() > 1 ? ConstantArg(binding, 1, Type::Text()) : MakeText("");
  const Collation collation(binding.arg()->type.collation);
  if (request.distinct && !collation.is_plain()) {
    const AggregateRequest gather{"ARRAY_AGG", {binding.arg()}, true, request.order_by, request.is_window};
    const ExprPtr array = BindAggregate(gather, binding.declare, binding.settings);
    return WithCollation(BindFunction("ARRAY_TO_STRING", {array, delimiter}, binding.settings), collation);
  }
  ExprPtr text = binding.declare(
      {.function = "LISTAGG",
       .args = {BindCast(binding.arg(), Type::Text(), CastMode::kExplicit, binding.settings), delimiter},
       .type = Type::Text(),
       .distinct = request.distinct,
       .order_by = request.order_by});
  return WithCollation(std::move(text), collation);
}

}  // namespace

void AddOrdered(AggregateRegistry& registry) {
  registry.functions["MEDIAN"] = {BindMedian};
  registry.functions["APPROX_PERCENTILE"] = {BindApproximatePercentile, 2, 2};
  for (const char* name : {"PERCENTILE_CONT", "PERCENTILE_DISC"}) {
    registry.functions[name] = {.bind = BindPercentile, .takes_order = true};
    registry.accumulators[name] = {MakePercentile};
  }
  registry.functions["MODE"] = {BindMode};
  registry.accumulators["MODE"] = {MakeMode};
  registry.functions["LISTAGG"] = {.bind = BindJoinedText, .max_args = 2, .takes_order = true};
  registry.accumulators["LISTAGG"] = {MakeJoinedText};
}

}  // namespace firn
