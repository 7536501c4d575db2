#include <string>
#include <utility>

#include "data/vector_builder.h"
#include "expr/aggregates/registry.h"
#include "expr/aggregates/states.h"
#include "expr/semi_structured.h"
#include "expr/typing.h"

namespace firn {
namespace {

/// Which value a group keeps. The number is the sign of the comparison that replaces the one held.
enum class Keep : int8_t { kLeast = -1, kAny = 0, kGreatest = 1 };

class Extreme : public Accumulator {
 public:
  explicit Extreme(Keep keep) : sign_(std::to_underlying(keep)) {}

 protected:
  /// Whether `group` takes a value; `compare()` orders that against the one held.
  template <class Compare>
  bool Takes(size_t group, Compare compare) {
    if (seen_.Has(group)) return sign_ != 0 && compare() * sign_ > 0;
    seen_.Mark(group);
    return true;
  }

  SeenGroups seen_;
  int sign_;
};

class IntegerExtreme final : public Extreme {
 public:
  using Extreme::Extreme;

  void Resize(size_t groups) override {
    kept_.Resize(groups);
    seen_.Resize(groups);
  }

  void Update(std::span<const Vector> args, Selection groups) override {
    if (NarrowestFor(args[0].bounds()) == Physical::kInt128) kept_.Widen();
    kept_.is_wide() ? OfferAll(kept_.wide(), args[0], groups) : OfferAll(kept_.narrow(), args[0], groups);
  }

  void UpdateOne(std::span<const Vector> args, size_t rows, uint32_t group) override {
    if (args[0].may_have_nulls()) return Accumulator::UpdateOne(args, rows, group);
    const Bounds bounds = Vector(args[0]).WithTightBounds().bounds();
    OfferOne(group, sign_ < 0 ? bounds.min : bounds.max);
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const IntegerExtreme&>(other);
    for (size_t i = 0; i < from.size(); ++i) {
      if (source.seen_.Has(from[i])) OfferOne(to[i], source.kept_.At(from[i]));
    }
  }

  Vector Finish(size_t first, size_t count) override {
    return seen_.NullIfUnseen(kept_.ToVector(first, count), first);
  }
  size_t ByteSize() const override { return kept_.ByteSize() + kept_.size(); }

 private:
  template <class T>
  void Offer(T* kept, size_t group, T value) {
    const T held = kept[group];
    const bool takes =
        Takes(group, [&] { return static_cast<int>(value > held) - static_cast<int>(value < held); });
    kept[group] = takes ? value : held;
  }

  template <class T>
  void OfferAll(T* kept, const Vector& arg, Selection groups) {
    const Vector values = arg.ToWidth(kPhysicalOf<T>);
    ForEachPresent(values, [&](size_t row) { Offer(kept, groups[row], values.data<T>()[row]); });
  }

  void OfferOne(size_t group, Int128 value) {
    if (value != static_cast<int64_t>(value)) kept_.Widen();
    kept_.is_wide() ? Offer(kept_.wide(), group, value)
                    : Offer(kept_.narrow(), group, static_cast<int64_t>(value));
  }

  IntegerStates kept_;
};

class DoubleExtreme final : public Extreme {
 public:
  using Extreme::Extreme;

  void Resize(size_t groups) override {
    kept_.resize(groups);
    seen_.Resize(groups);
  }

  void Update(std::span<const Vector> args, Selection groups) override {
    const Vector values = args[0].Flatten();
    ForEachPresent(values, [&](size_t row) { Offer(groups[row], values.data<double>()[row]); });
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const DoubleExtreme&>(other);
    for (size_t i = 0; i < from.size(); ++i) {
      if (source.seen_.Has(from[i])) Offer(to[i], source.kept_[from[i]]);
    }
  }

  Vector Finish(size_t first, size_t count) override {
    return seen_.NullIfUnseen(DoublesToVector(kept_, first, count), first);
  }
  size_t ByteSize() const override { return kept_.capacity() * (sizeof(double) + 1); }

 private:
  void Offer(size_t group, double value) {
    if (Takes(group, [&] { return CompareDoubles(value, kept_[group]); })) kept_[group] = value;
  }

  std::vector<double> kept_;
};

class StringExtreme final : public Extreme {
 public:
  using Extreme::Extreme;

  void Resize(size_t groups) override {
    kept_.resize(groups);
    seen_.Resize(groups);
  }

  void Update(std::span<const Vector> args, Selection groups) override {
    const Vector values = args[0].Flatten();
    ForEachPresent(values, [&](size_t row) { Offer(groups[row], values.data<StringRef>()[row].view()); });
  }

  void Merge(Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const StringExtreme&>(other);
    for (size_t i = 0; i < from.size(); ++i) {
      if (source.seen_.Has(from[i])) Offer(to[i], source.kept_[from[i]]);
    }
  }

  Vector Finish(size_t first, size_t count) override {
    VectorBuilder results(Representation::kString, count);
    for (size_t group = first; group < first + count; ++group) results.AppendString(kept_[group]);
    return seen_.NullIfUnseen(results.Finish(), first);
  }
  size_t ByteSize() const override { return (kept_.capacity() * (sizeof(std::string) + 1)) + text_bytes_; }

 private:
  void Offer(size_t group, std::string_view text) {
    if (!Takes(group, [&] { return text.compare(kept_[group]); })) return;
    text_bytes_ += text.size() - kept_[group].size();
    kept_[group] = text;
  }

  std::vector<std::string> kept_;
  size_t text_bytes_ = 0;
};

template <Keep kKeep>
std::unique_ptr<Accumulator> MakeExtreme(const AggregateCall& call, const Settings&) {
  switch (call.type.representation()) {
    case Representation::kInteger:
      return std::make_unique<IntegerExtreme>(kKeep);
    case Representation::kDouble:
      return std::make_unique<DoubleExtreme>(kKeep);
    case Representation::kString:
      return std::make_unique<StringExtreme>(kKeep);
  }
  FIRN_UNREACHABLE();
}

// DISTINCT changes nothing for these, so it is dropped.
ExprPtr BindExtreme(const AggregateBinding& binding) {
  if (const Type type = binding.arg()->type; NeedsRanking(type) && binding.request.name != "ANY_VALUE") {
    return Unranked(
        binding.declare(
            {.function = binding.request.name, .args = {Ranked(binding.arg())}, .type = Type::Binary()}),
        type);
  }
  return binding.declare(
      {.function = binding.request.name, .args = {binding.arg()}, .type = binding.arg()->type});
}

ExprPtr BindBoolean(const AggregateBinding& binding) {
  const ExprPtr value = BindCast(binding.arg(), Type::Boolean(), CastMode::kExplicit, binding.settings);
  return binding.declare({.function = binding.request.name == "BOOLAND_AGG" ? "MIN" : "MAX",
                          .args = {value},
                          .type = value->type});
}

}  // namespace

void AddExtremes(AggregateRegistry& registry) {
  for (const char* name : {"MIN", "MAX", "ANY_VALUE"}) registry.functions[name] = {BindExtreme};
  for (const char* name : {"BOOLAND_AGG", "BOOLOR_AGG"}) registry.functions[name] = {BindBoolean};
  registry.accumulators["MIN"] = {MakeExtreme<Keep::kLeast>, "MIN"};
  registry.accumulators["MAX"] = {MakeExtreme<Keep::kGreatest>, "MAX"};
  registry.accumulators["ANY_VALUE"] = {MakeExtreme<Keep::kAny>, "ANY_VALUE"};
}

}  // namespace firn
