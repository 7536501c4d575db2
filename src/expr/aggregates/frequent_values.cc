// The most frequent values, by Space-Saving. Counts are exact while the counters suffice, and too high after.

#include <algorithm>
#include <unordered_map>

#include "data/variant/order.h"
#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/sketches.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

constexpr std::string_view kType = "approx_top_k";
constexpr int kMostCounters = 100'000;
constexpr int kUsualCounters = 10'000;
constexpr int64_t kMostCount = int64_t{1} << 60;

class Counters {
 public:
  explicit Counters(size_t capacity = 0) : capacity_(capacity) {}

  static Counters Read(Variant state) {
    const Variant items = sketches::ItemsOf(state, kType);
    Counters read(sketches::WholeNumber(state.Member("counters"), 1, kMostCounters, kType));
    for (size_t i = 0; i < items.count(); ++i) {
      const Variant pair = items.child(i);
      read.Add(pair.Element(0),
               static_cast<int64_t>(sketches::WholeNumber(pair.Element(1), 1, kMostCount, kType)));
    }
    return read;
  }

  size_t capacity() const { return capacity_; }
  void Allow(size_t capacity) { capacity_ = std::max(capacity_, capacity); }
  size_t bytes() const { return bytes_; }

  void Add(Variant value, int64_t count) {
    const auto [entry, is_new] = counters_.try_emplace(VariantKey(value));
    if (is_new) {
      // It may have had a counter that was dropped.
      entry->second = {std::string(value), dropped_};
      bytes_ += BytesOf(*entry);
    }
    entry->second.count = std::min(entry->second.count + count, kMostCount);
    if (counters_.size() > 2 * capacity_) DropRare();
  }

  void Merge(const Counters& other) {
    for (const auto& [key, counter] : other.counters_) Add(Variant(counter.value), counter.count);
  }

  /// Adds `[value, count]` for up to `most` values: the most frequent first, and of those the least.
  void List(size_t most, ContainerBuilder& pairs) const {
    ContainerBuilder pair;
    const std::vector<const Entry*> ranked = Ranking();
    for (const Entry* entry : std::span(ranked).first(std::min(most, ranked.size()))) {
      pair.Add(entry->second.value);
      sketches::AddNumber(pair, entry->second.count);
      sketches::AddArray(pairs, pair);
    }
  }

 private:
  struct Counter {
    std::string value;
    int64_t count = 0;
  };
  using Entry = std::pair<const std::string, Counter>;

  static size_t BytesOf(const Entry& entry) {
    return sizeof entry + entry.first.size() + entry.second.value.size();
  }

  std::vector<const Entry*> Ranking() const {
    std::vector<const Entry*> ranked;
    ranked.reserve(counters_.size());
    for (const Entry& entry : counters_) ranked.push_back(&entry);
    std::ranges::sort(ranked, [](const Entry* a, const Entry* b) {
      return std::tie(b->second.count, a->first) < std::tie(a->second.count, b->first);
    });
    return ranked;
  }

  void DropRare() {
    const std::vector<const Entry*> ranked = Ranking();
    dropped_ = ranked[capacity_]->second.count;
    for (const Entry* entry : std::span(ranked).subspan(capacity_)) {
      bytes_ -= BytesOf(*entry);
      counters_.erase(counters_.find(entry->first));
    }
  }

  size_t capacity_;
  std::unordered_map<std::string, Counter> counters_;  // By VariantKey.
  int64_t dropped_ = 0;                                // The highest count that was.
  size_t bytes_ = 0;
};

struct CountingValues {
  using State = Counters;
  static constexpr unsigned kRequired = 1;

  bool takes_states;
  size_t capacity;  // 0: the greatest of the states'.

  size_t Add(State& state, std::span<const Vector> args, size_t row) const {
    const Variant value(args[0].StringAt(row).view());
    if (takes_states) return Merge(state, Counters::Read(value));
    const size_t before = state.bytes();
    state.Allow(capacity);
    state.Add(value, 1);
    return state.bytes() - before;
  }
  size_t Merge(State& state, const State& other) const {
    const size_t before = state.bytes();
    state.Allow(capacity > 0 ? capacity : other.capacity());
    state.Merge(other);
    return state.bytes() - before;
  }
  Value Finish(const State& state) const {
    const size_t counters = std::max({state.capacity(), capacity, size_t{1}});
    ContainerBuilder pairs;
    state.List(counters, pairs);
    return Value::String(sketches::MakeState(pairs, kType, "counters", counters));
  }
};

std::unique_ptr<Accumulator> MakeCountingValues(const AggregateCall& call, const Settings&) {
  return MakePerGroup(call, CountingValues{call.function.ends_with("COMBINE"),
                                           static_cast<size_t>(call.args[1]->value.integer())});
}

int CountArgument(const FunctionCall& call, size_t index, int otherwise) {
  return index < call.size() ? call.ConstantInteger(index, 1, kMostCounters) : otherwise;
}

ExprPtr BindCounters(const AggregateBinding& binding) {
  const FunctionCall call(binding.request.name, binding.request.args, binding.settings);
  if (call.name().ends_with("COMBINE")) {
    return binding.Accumulate(
        "APPROX_TOP_K_COMBINE",
        {VariantArgument(call, 0, Parameter::kObject), MakeInteger(CountArgument(call, 1, 0))},
        Type::Object());
  }
  const bool gives_state = call.name().ends_with("ACCUMULATE");
  const int wanted = CountArgument(call, 1, 1);
  const int counters = gives_state ? wanted : CountArgument(call, 2, std::max(wanted, kUsualCounters));
  const ExprPtr state = binding.Accumulate(
      "APPROX_TOP_K_ACCUMULATE",
      {BindCast(call.arg(0), Type::Variant(), CastMode::kExplicit, binding.settings), MakeInteger(counters)},
      Type::Object());
  return gives_state ? state
                     : BindFunction("APPROX_TOP_K_ESTIMATE", {state, MakeInteger(wanted)}, binding.settings);
}

void Estimate(ObjectArg state, int64_t wanted, std::string& out) {
  if (wanted < 1)
    throw Error(errors::kInvalidArgument, "APPROX_TOP_K_ESTIMATE takes a positive number of values");
  ContainerBuilder pairs;
  Counters::Read(state).List(wanted, pairs);
  pairs.FinishArray(out);
}

}  // namespace

void AddFrequentValues(AggregateRegistry& registry) {
  registry.functions["APPROX_TOP_K"] = {BindCounters, 1, 3};
  registry.functions["APPROX_TOP_K_ACCUMULATE"] = {BindCounters, 2, 2};
  registry.functions["APPROX_TOP_K_COMBINE"] = {BindCounters, 1, 2};
  for (const char* name : {"APPROX_TOP_K_ACCUMULATE", "APPROX_TOP_K_COMBINE"})
    registry.accumulators[name] = {MakeCountingValues};
}

void AddFrequentValueFunctions(FunctionRegistry& registry) {
  registry.AddScalar<Estimate>("APPROX_TOP_K_ESTIMATE", Behavior::kFallible)
      .Defaults({Value::Integer(1)})
      .Returns(Type::Array());
}

}  // namespace firn
