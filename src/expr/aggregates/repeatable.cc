#include "expr/aggregates/repeatable.h"

#include <algorithm>
#include <cmath>

#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"

namespace firn {
namespace {

constexpr std::string_view kSortedPrefix = "SORTED_";
constexpr std::string_view kOrderless[] = {"COUNT",     "SUM",        "MIN",      "MAX",       "BITAND_AGG",
                                           "BITOR_AGG", "BITXOR_AGG", "HASH_AGG", "OBJECT_AGG"};

/// Sums doubles without error, as a list of parts whose bits do not overlap, and rounds once at the end.
struct ExactSum {
  static constexpr unsigned kRequired = 1;

  struct State {
    std::vector<double> parts;  // By rising magnitude.
    double not_finite = 0;
    bool has_rows = false;
  };

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    return Include(state, args[0].DoubleAt(row));
  }

  static size_t Merge(State& state, const State& other) {
    size_t bytes = 0;
    for (const double part : other.parts) bytes += Include(state, part);
    state.not_finite += other.not_finite;
    state.has_rows |= other.has_rows;
    return bytes;
  }

  static Value Finish(const State& state) {
    if (!state.has_rows) return {};
    if (state.not_finite != 0) return Value::Double(state.not_finite);
    double total = 0;
    for (size_t i = state.parts.size(); i-- > 0;) {
      const double error = AddExactly(total, state.parts[i]);
      if (error == 0) continue;
      // A tie was rounded to even, but the parts below say which way the true sum lies.
      const bool leans = i > 0 && (error < 0) == (state.parts[i - 1] < 0);
      if (leans && (total + (2 * error)) - total == 2 * error) total += 2 * error;
      break;
    }
    return Value::Double(total);
  }

 private:
  /// Adds `term` to `sum`, and returns what rounding lost.
  static double AddExactly(double& sum, double term) {
    if (std::abs(sum) < std::abs(term)) std::swap(sum, term);
    const double larger = std::exchange(sum, sum + term);
    return term - (sum - larger);
  }

  static size_t Include(State& state, double value) {
    state.has_rows = true;
    const size_t capacity = state.parts.capacity();
    size_t kept = 0;
    for (size_t i = 0; i < state.parts.size() && std::isfinite(value); ++i) {
      if (const double error = AddExactly(value, state.parts[i]); error != 0) state.parts[kept++] = error;
    }
    state.parts.resize(kept);
    if (!std::isfinite(value)) {
      state.parts.clear();
      state.not_finite += value;
    } else if (value != 0) {
      state.parts.push_back(value);
    }
    return (state.parts.capacity() - capacity) * sizeof(double);
  }
};

/// Holds a group's rows, and gives them to another accumulator in order of their values.
struct Sorted {
  static constexpr unsigned kRequired = 0;

  using Row = std::vector<Value>;
  using State = std::vector<Row>;

  static size_t Keep(State& state, Row row) {
    size_t bytes = sizeof(Row);
    for (const Value& value : row) bytes += sizeof(Value) + value.string().size();
    state.push_back(std::move(row));
    return bytes;
  }

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    Row values;
    for (const Vector& arg : args) values.push_back(arg.ValueAt(row));
    return Keep(state, std::move(values));
  }

  static size_t Merge(State& state, const State& other) {
    size_t bytes = 0;
    for (const Row& row : other) bytes += Keep(state, row);
    return bytes;
  }

  Value Finish(State& state) const {
    std::ranges::sort(state, [](const Row& a, const Row& b) {
      return std::ranges::lexicographical_compare(a, b, [](auto& x, auto& y) { return x.Compare(y) < 0; });
    });
    std::vector<ExprPtr> inputs = call.args;
    for (const SortKey& key : call.order_by) inputs.push_back(key.value);
    std::vector<Vector> args;
    for (size_t i = 0; i < inputs.size(); ++i) {
      VectorBuilder column(inputs[i]->type);
      for (const Row& row : state) column.Append(row[i]);
      args.push_back(column.Finish());
    }
    const std::unique_ptr<Accumulator> inner = MakeAccumulator(call, settings);
    inner->Resize(1);
    if (!state.empty()) inner->UpdateOne(args, state.size(), 0);
    return inner->Finish(0, 1).ValueAt(0);
  }

  AggregateCall call;
  Settings settings;
};

std::unique_ptr<Accumulator> MakeExactSum(const AggregateCall& call, const Settings& /*settings*/) {
  return MakePerGroup(call, ExactSum());
}

std::unique_ptr<Accumulator> MakeSorted(const AggregateCall& call, const Settings& settings) {
  Sorted rule{call, settings};
  rule.call.function.erase(0, kSortedPrefix.size());
  return MakePerGroup(call, std::move(rule));
}

}  // namespace

AggregateCall Repeatable(AggregateCall call) {
  if (call.function == "ANY_VALUE") {
    call.function = "MIN";
  } else if (call.function == "SUM" && call.type.id == TypeId::kFloat) {
    call.function = "EXACT_SUM";
  } else if (!std::ranges::contains(kOrderless, call.function)) {
    call.function.insert(0, kSortedPrefix);
  }
  return call;
}

void AddRepeatable(AggregateRegistry& registry) {
  for (const auto& [name, kind] : auto(registry.accumulators))
    registry.accumulators[std::string(kSortedPrefix) + name] = {MakeSorted};
  registry.accumulators["EXACT_SUM"] = {.make = MakeExactSum, .is_summary = true};
}

}  // namespace firn
