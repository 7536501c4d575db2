// Random values.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>

#include "base/error_codes.h"
#include "base/uuid.h"
#include "data/hash.h"
#include "expr/function_registry.h"
#include "expr/functions/families.h"
#include "expr/sequence_draws.h"
#include "expr/typing.h"

namespace firn {
namespace {

/// The `index`th of the well-mixed words that `seed` stands for.
uint64_t RandomWord(Int128 seed, uint64_t index) {
  return HashWord(HashWord(static_cast<uint64_t>(seed)) + ((index + 1) * 0x9E37'79B9'7F4A'7C15));
}

/// From 0 up to, but not including, 1.
double RandomFraction(Int128 seed, uint64_t index) {
  return static_cast<double>(RandomWord(seed, index) >> 11) * 0x1p-53;
}

/// Numbers the rows that one call sees, on all of a worker's threads together. The call is known by its last
/// argument, a constant that was made for it alone and that lasts as long as its plan.
class RowCounter {
 public:
  explicit RowCounter(const Expr& call) {
    static std::mutex mutex;
    static std::map<std::weak_ptr<const Expr>, std::shared_ptr<std::atomic<uint64_t>>, std::owner_less<>>
        counters;
    const std::scoped_lock lock(mutex);
    std::erase_if(counters, [](const auto& entry) { return entry.first.expired(); });
    auto& counter = counters[call.args.back()];
    if (!counter) counter = std::make_shared<std::atomic<uint64_t>>();
    next_ = counter;
  }

  /// The number of the first of `rows` more.
  uint64_t Take(size_t rows) { return next_->fetch_add(rows); }

 private:
  std::shared_ptr<std::atomic<uint64_t>> next_;
};

/// (seed)
class SeededRandom final : public Kernel {
 public:
  SeededRandom(const Expr& call, const Settings& settings)
      : counter_(call), first_(settings.worker * kRowsPerWorker) {}

  Vector Run(std::span<const Vector> args, size_t rows) override {
    const Int128 seed = args[0].IntegerAt(0);
    uint64_t index = first_ + counter_.Take(rows);
    Buffer<int64_t> values(rows);
    for (int64_t& value : values) value = static_cast<int64_t>(RandomWord(seed, index++));
    return Vector::Integers(std::move(values));
  }

 private:
  /// Each worker draws from its own stretch of the seed's words.
  static constexpr uint64_t kRowsPerWorker = uint64_t{1} << 48;

  RowCounter counter_;
  uint64_t first_;
};

struct Random {
  int64_t operator()() { return static_cast<int64_t>(RandomWord(seed, index++)); }

  uint64_t seed = Uuid::Random().low;
  uint64_t index = 0;
};

void CheckRange(bool is_ordered) {
  if (!is_ordered)
    throw Error(errors::kInvalidArgument, "The minimum of UNIFORM must not exceed its maximum");
}

Int128 UniformNumber(Int128 low, Int128 high, Int128 seed) {
  CheckRange(low <= high);
  const UInt128 bits = (UInt128{RandomWord(seed, 0)} << 64) | RandomWord(seed, 1);
  return static_cast<Int128>(low + (bits % (static_cast<UInt128>(high) - low + 1)));
}

double UniformFloat(double low, double high, Int128 seed) {
  CheckRange(low <= high);
  return low + ((high - low) * RandomFraction(seed, 0));
}

double Normal(double mean, double deviation, Int128 seed) {
  const double radius = std::sqrt(-2 * std::log(1 - RandomFraction(seed, 0)));
  return mean + (deviation * radius * std::cos(2 * std::numbers::pi * RandomFraction(seed, 1)));
}

/// (exponent, count, seed), of which the first two are constants.
class Zipf {
 public:
  Zipf(const Expr& call, const Settings& /*settings*/)
      : sums_(static_cast<size_t>(call.args[1]->value.integer())) {
    double sum = 0;
    for (size_t i = 0; i < sums_.size(); ++i)
      sums_[i] = sum += std::pow(static_cast<double>(i + 1), -call.args[0]->value.real());
  }

  int32_t operator()(double /*exponent*/, int64_t /*count*/, Int128 seed) const {
    const auto drawn = std::ranges::lower_bound(sums_, RandomFraction(seed, 0) * sums_.back());
    return static_cast<int32_t>(drawn - sums_.begin()) + 1;
  }

 private:
  std::vector<double> sums_;
};

void RandomString(int64_t length, Int128 seed, std::string& out) {
  constexpr std::string_view kSymbols = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  CheckTextLength(length);
  for (int64_t i = 0; i < length; ++i) out += kSymbols[RandomWord(seed, i) % kSymbols.size()];
}

void RandomUuid(std::string& out) { out = Uuid::Random().ToString(); }

ExprPtr BindRandom(const FunctionCall& call) {
  if (call.size() == 0) return Invoke("random", {}, Type::Number(19));
  const ExprPtr seed = Folded(call.Integer(0), call.settings());
  if (!seed->is_constant())
    throw Error(errors::kArgumentNotConstant, "argument 1 to function RANDOM needs to be constant");
  return Invoke("seeded_random", {MakeConstant(seed->value, seed->type)}, Type::Number(19));
}

ExprPtr BindUniform(const FunctionCall& call) {
  const ExprPtr limits[] = {call.Numeric(0), call.Numeric(1)};
  const Type type = CommonType(limits, call.settings());
  return Invoke(type.id == TypeId::kFloat ? "uniform_float" : "uniform",
                {call.As(0, type), call.As(1, type), call.Integer(2)}, type);
}

ExprPtr BindZipf(const FunctionCall& call) {
  constexpr int kMostElements = (1 << 24) - 1;
  const ExprPtr exponent = Folded(call.As(0, Type::Float()), call.settings());
  if (!exponent->is_constant() || exponent->value.is_null() || !(exponent->value.real() >= 0))
    throw Error(errors::kArgumentNotConstant,
                "argument 1 to function ZIPF needs to be a constant of at least 0");
  return Invoke("zipf", {exponent, MakeInteger(call.ConstantInteger(1, 1, kMostElements)), call.Integer(2)},
                Type::Number(8));
}

ExprPtr BindUuid(const FunctionCall& call) {
  if (call.size() == 1) throw call.Mismatch();
  if (call.size() == 0) return Invoke("random_uuid", {}, Type::Text(36));
  return Invoke("named_uuid", {call.Text(0), call.Text(1)}, Type::Text(36));
}

}  // namespace

void AddGeneration(FunctionRegistry& registry) {
  using enum Behavior;
  ImplementNextValue(registry);
  registry.Implement<Random>("random", kVolatile);
  registry.ImplementKernel<SeededRandom>("seeded_random", kVolatile, KernelInput::kValues);
  registry.AddRule("RANDOM", {0, 1}, BindRandom);
  registry.Implement<UniformNumber>("uniform", kFallible);
  registry.Implement<UniformFloat>("uniform_float", kFallible);
  registry.AddRule("UNIFORM", {3, 3}, BindUniform);
  registry.AddScalar<Normal>("NORMAL", kTotal);
  registry.Implement<Zipf>("zipf", kTotal);
  registry.AddRule("ZIPF", {3, 3}, BindZipf);
  registry.AddScalar<RandomString>("RANDSTR", kFallible);
  registry.Implement<RandomUuid>("random_uuid", kVolatile);
  registry.AddRule("UUID_STRING", {0, 2}, BindUuid);
}

}  // namespace firn
