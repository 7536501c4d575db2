#include <algorithm>
#include <cmath>
#include <optional>

#include "expr/aggregates/per_group.h"
#include "expr/aggregates/registry.h"
#include "expr/typing.h"

// Statistics keep a mean and sums of powers of the distance from it, so a large mean costs no accuracy.
namespace firn {
namespace {

using Statistic = std::optional<double>;

struct Moments {
  double n = 0;
  double mean = 0;
  double m2 = 0;
  double m3 = 0;
  double m4 = 0;

  static Moments Of(std::span<const Vector> args, size_t row) {
    const double x = args[0].data<double>()[row];
    return {.n = 1, .mean = x, .m2 = std::isfinite(x) ? 0 : NAN};
  }

  void Include(const Moments& other) {
    const double a = n / (n + other.n);
    const double b = other.n / (n + other.n);
    const double d = other.mean - mean;
    const double spread = d * d * n * b;
    m4 += other.m4 + (spread * d * d * ((a * a) - (a * b) + (b * b))) +
          (6 * d * d * ((a * a * other.m2) + (b * b * m2))) + (4 * d * ((a * other.m3) - (b * m3)));
    m3 += other.m3 + (spread * d * (a - b)) + (3 * d * ((a * other.m2) - (b * m2)));
    m2 += other.m2 + spread;
    mean += d * b;
    n += other.n;
  }
};

/// Of the arguments (y, x).
struct PairMoments {
  double n = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  static PairMoments Of(std::span<const Vector> args, size_t row) {
    return {.n = 1, .mean_x = args[1].data<double>()[row], .mean_y = args[0].data<double>()[row]};
  }

  void Include(const PairMoments& other) {
    const double share = other.n / (n + other.n);
    const double dx = other.mean_x - mean_x;
    const double dy = other.mean_y - mean_y;
    xx += other.xx + (dx * dx * n * share);
    yy += other.yy + (dy * dy * n * share);
    xy += other.xy + (dx * dy * n * share);
    mean_x += dx * share;
    mean_y += dy * share;
    n += other.n;
  }
};

Statistic Ratio(double dividend, double divisor) {
  return divisor == 0 ? Statistic() : Statistic(dividend / divisor);
}

/// A statistic of at least one row.
template <class Summary>
struct Formula {
  using State = Summary;
  static constexpr unsigned kRequired = 0b11;

  std::string_view name;
  Statistic (*compute)(const Summary&);

  static size_t Add(State& state, std::span<const Vector> args, size_t row) {
    return Merge(state, State::Of(args, row));
  }
  static size_t Merge(State& state, const State& other) {
    if (state.n == 0) {
      state = other;
    } else if (other.n > 0) {
      state.Include(other);
    }
    return 0;
  }
  Value Finish(const State& state) const {
    const Statistic result = state.n == 0 ? Statistic() : compute(state);
    return result ? Value::Double(*result) : Value();
  }
};

Statistic Skew(const Moments& s) {
  if (s.n < 3) return {};
  return Ratio(s.n * std::sqrt(s.n - 1) * s.m3, (s.n - 2) * s.m2 * std::sqrt(s.m2));
}

Statistic Kurtosis(const Moments& s) {
  if (s.n < 4 || s.m2 == 0) return {};
  return (s.n - 1) / ((s.n - 2) * (s.n - 3)) * ((s.n * (s.n + 1) * s.m4 / (s.m2 * s.m2)) - (3 * (s.n - 1)));
}

constexpr Formula<Moments> kOfOne[] = {
    {"VAR_POP", [](const Moments& s) { return Ratio(s.m2, s.n); }},
    {"VAR_SAMP", [](const Moments& s) { return Ratio(s.m2, s.n - 1); }},
    {"SKEW", Skew},
    {"KURTOSIS", Kurtosis},
};

constexpr Formula<PairMoments> kOfTwo[] = {
    {"COVAR_POP", [](const PairMoments& s) { return Ratio(s.xy, s.n); }},
    {"COVAR_SAMP", [](const PairMoments& s) { return Ratio(s.xy, s.n - 1); }},
    {"CORR", [](const PairMoments& s) { return Ratio(s.xy, std::sqrt(s.xx * s.yy)); }},
    {"REGR_AVGX", [](const PairMoments& s) { return Statistic(s.mean_x); }},
    {"REGR_AVGY", [](const PairMoments& s) { return Statistic(s.mean_y); }},
    {"REGR_SXX", [](const PairMoments& s) { return Statistic(s.xx); }},
    {"REGR_SYY", [](const PairMoments& s) { return Statistic(s.yy); }},
    {"REGR_SXY", [](const PairMoments& s) { return Statistic(s.xy); }},
    {"REGR_SLOPE", [](const PairMoments& s) { return Ratio(s.xy, s.xx); }},
    {"REGR_INTERCEPT",
     [](const PairMoments& s) {
       return s.xx == 0 ? Statistic() : Statistic(s.mean_y - (s.xy / s.xx * s.mean_x));
     }},
    {"REGR_R2",
     [](const PairMoments& s) {
       return s.xx != 0 && s.yy == 0 ? Statistic(1) : Ratio(s.xy * s.xy, s.xx * s.yy);
     }},
};

std::unique_ptr<Accumulator> MakeStatistic(const AggregateCall& call, const Settings&) {
  if (call.args.size() == 1)
    return MakePerGroup(call, *std::ranges::find(kOfOne, call.function, &Formula<Moments>::name));
  return MakePerGroup(call, *std::ranges::find(kOfTwo, call.function, &Formula<PairMoments>::name));
}

ExprPtr OverDoubles(const AggregateBinding& binding, std::string function, const Type& type = Type::Float()) {
  std::vector<ExprPtr> args;
  args.reserve(binding.request.args.size());
  for (size_t i = 0; i < binding.request.args.size(); ++i)
    args.push_back(BindCast(binding.NumericArg(i), Type::Float(), CastMode::kImplicit, binding.settings));
  return binding.Accumulate(std::move(function), std::move(args), type);
}

ExprPtr BindStatistic(const AggregateBinding& binding) { return OverDoubles(binding, binding.request.name); }

ExprPtr BindPairCount(const AggregateBinding& binding) {
  return OverDoubles(binding, "COUNT", Type::Number(18));
}

bool IsOfPopulation(const AggregateBinding& binding) { return binding.request.name.ends_with("_POP"); }

ExprPtr FloatVariance(const AggregateBinding& binding) {
  return OverDoubles(binding, IsOfPopulation(binding) ? "VAR_POP" : "VAR_SAMP");
}

ExprPtr BindDeviation(const AggregateBinding& binding) {
  return BindFunction("SQRT", {FloatVariance(binding)}, binding.settings);
}

/// That of a NUMBER is a NUMBER, and comes from exact sums where its square loses no digit.
ExprPtr BindVariance(const AggregateBinding& binding) {
  const ExprPtr value = binding.NumericArg();
  if (value->type.id == TypeId::kFloat) return FloatVariance(binding);
  const int scale = value->type.scale;
  const Type type = Type::Number(kMaxPrecision, std::max(scale, std::min((2 * scale) + 6, 12)));
  if (binding.request.distinct || scale > 6 || IsVolatile(*value))
    return BindCast(FloatVariance(binding), type, CastMode::kExplicit, binding.settings);

  const auto apply = [&](std::string_view function, const ExprPtr& a, const ExprPtr& b) {
    return BindFunction(function, {a, b}, binding.settings);
  };
  const ExprPtr count = binding.Accumulate("COUNT", {value}, Type::Number(18));
  const ExprPtr sum = binding.Accumulate("SUM", {value}, Type::Number(kMaxPrecision, scale));
  const ExprPtr squares =
      binding.Accumulate("SUM", {apply("*", value, value)}, Type::Number(kMaxPrecision, 2 * scale));
  const ExprPtr freedom = IsOfPopulation(binding) ? count : apply("-", count, BindNumberLiteral("1"));
  return apply("/", apply("-", apply("*", count, squares), apply("*", sum, sum)),
               apply("NULLIF", apply("*", count, freedom), BindNumberLiteral("0")));
}

}  // namespace

void AddMoments(AggregateRegistry& registry) {
  const auto add = [&](std::string_view name, size_t args) {
    registry.functions[std::string(name)] = {BindStatistic, args, args};
    registry.accumulators[std::string(name)] = {.make = MakeStatistic, .is_summary = true};
  };
  for (const auto& formula : kOfOne) add(formula.name, 1);
  for (const auto& formula : kOfTwo) add(formula.name, 2);
  registry.functions["REGR_COUNT"] = {BindPairCount, 2, 2};
  for (const char* name : {"STDDEV", "STDDEV_SAMP", "STDDEV_POP"}) registry.functions[name] = {BindDeviation};
  for (const char* name : {"VARIANCE", "VARIANCE_SAMP", "VARIANCE_POP", "VAR_SAMP", "VAR_POP"})
    registry.functions[name] = {BindVariance};
}

}  // namespace firn
