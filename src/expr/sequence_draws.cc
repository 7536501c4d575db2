#include "expr/sequence_draws.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error_codes.h"
#include "expr/function_registry.h"

namespace firn {
namespace {

constexpr std::string_view kNextValue = "next_value";

struct LiveDraws {
  std::mutex mutex;
  std::map<const Settings*, SequenceDraws*> by_settings;
};

LiveDraws& Live() {
  static LiveDraws live;
  return live;
}

class NextValue final : public Kernel {
 public:
  NextValue(const Expr& call, const Settings& settings) : sequence_(*SequenceOf(call)), settings_(settings) {}

  Vector Run(std::span<const Vector> /*args*/, size_t rows) override {
    Int128 next = SequenceDraws::Of(settings_).Take(sequence_.counter, rows);
    Buffer<int64_t> values(rows);
    for (int64_t& value : values) {
      value = static_cast<int64_t>(next);
      next += sequence_.step;
    }
    return Vector::Integers(std::move(values));
  }

 private:
  const SequenceBlock sequence_;
  const Settings& settings_;
};

}  // namespace

void ImplementNextValue(FunctionRegistry& registry) {
  registry.ImplementKernel<NextValue>(kNextValue, Behavior::kVolatile, KernelInput::kValues);
}

ExprPtr MakeNextValue(uint64_t counter, int64_t start, int64_t step) {
  return Invoke(kNextValue, {MakeInteger(counter), MakeInteger(start), MakeInteger(step)}, Type::Number(19));
}

std::optional<SequenceBlock> SequenceOf(const Expr& expr) {
  if (expr.kind != ExprKind::kCall || expr.function->name != kNextValue) return std::nullopt;
  const auto argument = [&](size_t index) { return static_cast<int64_t>(expr.args[index]->value.integer()); };
  return SequenceBlock{static_cast<uint64_t>(argument(0)), argument(1), argument(2)};
}

SequenceDraws::SequenceDraws(const Settings& settings, std::span<const SequenceBlock> blocks)
    : settings_(settings), blocks_(blocks), taken_(blocks.size()) {
  if (blocks_.empty()) return;
  const std::scoped_lock lock(Live().mutex);
  Live().by_settings[&settings_] = this;
}

SequenceDraws::~SequenceDraws() {
  if (blocks_.empty()) return;
  const std::scoped_lock lock(Live().mutex);
  Live().by_settings.erase(&settings_);
}

SequenceDraws& SequenceDraws::Of(const Settings& settings) {
  const std::scoped_lock lock(Live().mutex);
  const auto found = Live().by_settings.find(&settings);
  if (found != Live().by_settings.end()) return *found->second;
  throw Error(errors::kArgumentNotConstant, "NEXTVAL is not allowed where a constant is needed");
}

int64_t SequenceDraws::Take(uint64_t counter, size_t count) {
  const auto block = std::ranges::find(blocks_, counter, &SequenceBlock::counter);
  FIRN_CHECK(block != blocks_.end());
  const uint64_t index = taken_[block - blocks_.begin()].fetch_add(count);
  if (index + count > block->size) {
    throw Error(errors::kSequenceBlockSpent,
                "The next value of a sequence is out of the range of 64-bit integers.");
  }
  return static_cast<int64_t>(block->first + (Int128{block->step} * index));
}

}  // namespace firn
