// Percentiles from a state of bounded size: a t-digest.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/sketches.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

constexpr std::string_view kType = "tdigest";
constexpr size_t kMostCentroids = 2'000;
// Compression leaves about this many.
constexpr double kCompression = 250;

struct Centroid {
  double mean;
  double weight;
};
using Digest = std::vector<Centroid>;

/// Gives the total weight.
double Sort(Digest& digest) {
  std::ranges::sort(digest, [](Centroid a, Centroid b) { return CompareDoubles(a.mean, b.mean) < 0; });
  double total = 0;
  for (const Centroid& centroid : digest) total += centroid.weight;
  return total;
}

/// Merges neighbours, least readily near the two ends.
void Compress(Digest& digest) {
  const double total = Sort(digest);
  const auto scale = [&](double weight) {
    return kCompression / std::numbers::pi * std::asin(std::min((2 * weight / total) - 1, 1.0));
  };
  size_t last = 0;
  double before = 0;
  for (size_t i = 1; i < digest.size(); ++i) {
    const double merged = digest[last].weight + digest[i].weight;
    if (scale(before + merged) - scale(before) > 1) {
      before += digest[last].weight;
      digest[++last] = digest[i];
      continue;
    }
    if (digest[i].mean != digest[last].mean)
      digest[last].mean += (digest[i].mean - digest[last].mean) * digest[i].weight / merged;
    digest[last].weight = merged;
  }
  digest.resize(last + 1);
}

Digest ReadDigest(Variant state) {
  const Variant items = sketches::ItemsOf(state, kType);
  const auto number = [&](int64_t index) {
    const Variant item = items.Element(index);
    sketches::Require(item.is(VariantKind::kDouble) || item.is(VariantKind::kNumber), kType);
    return item.is(VariantKind::kDouble) ? item.real() : DecimalToDouble(item.integer(), item.scale());
  };
  Digest digest;
  for (int64_t i = 0; std::cmp_less(i, items.count()); i += 2) {
    digest.push_back({number(i), number(i + 1)});
    sketches::Require(digest.back().weight >= 1 && digest.back().weight < 1e30, kType);
  }
  return digest;
}

/// Takes numbers, or states.
struct Digesting {
  using State = Digest;
  static constexpr unsigned kRequired = 1;

  static size_t Include(State& state, std::span<const Centroid> centroids) {
    const size_t before = state.capacity();
    state.append_range(centroids);
    if (state.size() > kMostCentroids) Compress(state);
    return (state.capacity() - before) * sizeof(Centroid);
  }
  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    if (args[0].physical() == Physical::kString)
      return Include(state, ReadDigest(Variant(args[0].StringAt(row).view())));
    const Centroid value{args[0].DoubleAt(row), 1};
    return Include(state, {&value, 1});
  }
  static size_t Merge(State& state, const State& other) { return Include(state, other); }
  static Value Finish(State& state) {
    Sort(state);
    ContainerBuilder items;
    for (const Centroid& centroid : state) {
      for (const double number : {centroid.mean, centroid.weight}) {
        WriteVariantDouble(number, items.item());
        items.EndItem();
      }
    }
    return Value::String(sketches::MakeState(items, kType, "version", 1));
  }
};

std::unique_ptr<Accumulator> MakeDigesting(const AggregateCall& call, const Settings&) {
  return MakePerGroup(call, Digesting());
}

ExprPtr BindDigest(const AggregateBinding& binding) {
  const FunctionCall call(binding.request.name, binding.request.args, binding.settings);
  const ExprPtr input = call.name().ends_with("COMBINE") ? VariantArgument(call, 0, Parameter::kObject)
                                                         : BindCast(binding.NumericArg(), Type::Float(),
                                                                    CastMode::kImplicit, binding.settings);
  return binding.Accumulate("APPROX_PERCENTILE_COMBINE", {input}, Type::Object());
}

/// Interpolates between the middles of centroids, so it is exact while each holds one value.
std::optional<double> Estimate(ObjectArg state, double fraction) {
  if (std::isnan(fraction) || fraction < 0 || fraction > 1)
    throw Error(errors::kInvalidArgument, "A percentile must be between 0 and 1");
  Digest digest = ReadDigest(state);
  if (digest.empty()) return std::nullopt;
  double rank = (fraction * (Sort(digest) - 1)) - ((digest[0].weight - 1) / 2);
  for (size_t i = 0; i + 1 < digest.size(); ++i) {
    const double gap = (digest[i].weight + digest[i + 1].weight) / 2;
    if (rank <= 0) return digest[i].mean;
    if (rank < gap) return std::lerp(digest[i].mean, digest[i + 1].mean, rank / gap);
    rank -= gap;
  }
  return digest.back().mean;
}

}  // namespace

void AddDigests(AggregateRegistry& registry) {
  for (const char* name : {"APPROX_PERCENTILE_ACCUMULATE", "APPROX_PERCENTILE_COMBINE"})
    registry.functions[name] = {BindDigest};
  registry.accumulators["APPROX_PERCENTILE_COMBINE"] = {MakeDigesting, "APPROX_PERCENTILE_COMBINE"};
}

void AddDigestFunctions(FunctionRegistry& registry) {
  registry.AddScalar<Estimate>("APPROX_PERCENTILE_ESTIMATE", Behavior::kFallible);
}

}  // namespace firn
