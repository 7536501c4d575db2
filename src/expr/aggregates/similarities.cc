// How much sets overlap, by MinHash.

#include <algorithm>

#include "data/hash.h"
#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/sketches.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

constexpr std::string_view kType = "minhash";
constexpr int kMostHashFunctions = 1'024;

/// For each hash function, the least and the greatest of what was seen.
using Extents = std::vector<std::pair<uint64_t, uint64_t>>;

/// Takes states; or a row's hash, and the number of hash functions.
struct MinHashing {
  using State = Extents;
  static constexpr unsigned kRequired = 1;

  bool gives_similarity;

  template <class ExtentAt>
  static size_t Include(State& state, size_t functions, ExtentAt extent_at) {
    const size_t before = state.size();
    if (state.empty()) state.resize(functions, {UINT64_MAX, 0});
    if (state.size() != functions)
      throw Error(errors::kInvalidArgument, "MinHash states must have one number of hash functions");
    for (size_t i = 0; i < functions; ++i) {
      const auto [least, greatest] = extent_at(i);
      state[i] = {std::min(state[i].first, least), std::max(state[i].second, greatest)};
    }
    return (state.size() - before) * sizeof(State::value_type);
  }

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    if (args[0].physical() == Physical::kString) {
      const Variant items = sketches::ItemsOf(Variant(args[0].StringAt(row).view()), kType);
      return Include(state, items.count(), [&](size_t i) {
        const uint64_t hash = sketches::WholeNumber(items.child(i), 0, UINT64_MAX, kType);
        return std::pair(hash, hash);
      });
    }
    const auto seed = static_cast<uint64_t>(args[0].IntegerAt(row));
    return Include(state, args[1].IntegerAt(row), [&](size_t i) {
      const uint64_t hash = HashWord(HashWord(seed) ^ HashWord(i + 1)) >> 1;
      return std::pair(hash, hash);
    });
  }
  static size_t Merge(State& state, const State& other) {
    return other.empty() ? 0 : Include(state, other.size(), [&](size_t i) { return other[i]; });
  }
  Value Finish(const State& state) const {
    if (state.empty()) return {};
    if (gives_similarity) {
      const auto agreed =
          std::ranges::count_if(state, [](const auto& extent) { return extent.first == extent.second; });
      return Value::Double(static_cast<double>(agreed) / static_cast<double>(state.size()));
    }
    ContainerBuilder items;
    for (const auto& [least, greatest] : state) sketches::AddNumber(items, least);
    return Value::String(sketches::MakeState(items, kType, "version", 1));
  }
};

std::unique_ptr<Accumulator> MakeMinHashing(const AggregateCall& call, const Settings&) {
  return MakePerGroup(call, MinHashing{call.type.id == TypeId::kFloat});
}

ExprPtr BindMinHash(const AggregateBinding& binding) {
  const FunctionCall call(binding.request.name, binding.request.args, binding.settings);
  const ExprPtr hash = BindFunction("HASH", {call.args().begin() + 1, call.args().end()}, binding.settings);
  return binding.Accumulate(
      "MINHASH_COMBINE", {hash, MakeInteger(call.ConstantInteger(0, 1, kMostHashFunctions))}, Type::Object());
}

ExprPtr BindOverStates(const AggregateBinding& binding) {
  const FunctionCall call(binding.request.name, binding.request.args, binding.settings);
  const ExprPtr state = VariantArgument(call, 0, Parameter::kObject);
  return call.name() == "MINHASH_COMBINE"
             ? binding.Accumulate("MINHASH_COMBINE", {state}, Type::Object())
             : binding.Accumulate("APPROXIMATE_SIMILARITY", {state}, Type::Float());
}

}  // namespace

void AddSimilarities(AggregateRegistry& registry) {
  registry.functions["MINHASH"] = {BindMinHash, 2, SIZE_MAX};
  for (const char* name : {"MINHASH_COMBINE", "APPROXIMATE_SIMILARITY", "APPROXIMATE_JACCARD_INDEX"})
    registry.functions[name] = {BindOverStates};
  registry.accumulators["MINHASH_COMBINE"] = {MakeMinHashing, "MINHASH_COMBINE"};
  registry.accumulators["APPROXIMATE_SIMILARITY"] = {MakeMinHashing};
}

}  // namespace firn
