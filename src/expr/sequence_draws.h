#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "expr/expr.h"
#include "expr/settings.h"

/// NEXTVAL. A worker cannot reach the metastore, so its plan brings a block of each sequence's values.
namespace firn {

class FunctionRegistry;

namespace errors {
/// A block was too small. Whoever reserved it runs the plan again with a larger one.
inline constexpr ErrorKind kSequenceBlockSpent{199020, "54000"};
}  // namespace errors

struct SequenceBlock {
  uint64_t counter = 0;  ///< Names the sequence.
  int64_t first = 0;
  int64_t step = 1;
  uint64_t size = 0;
  FIRN_FIELDS(counter, first, step, size)
};

void ImplementNextValue(FunctionRegistry& registry);
/// NEXTVAL of the sequence that starts at `start`.
ExprPtr MakeNextValue(uint64_t counter, int64_t start, int64_t step);
/// If `expr` is such a call, an empty block at the sequence's start.
std::optional<SequenceBlock> SequenceOf(const Expr& expr);

/// While it lives, expressions that are evaluated under this very `settings` draw from `blocks`.
class SequenceDraws {
 public:
  SequenceDraws(const Settings& settings, std::span<const SequenceBlock> blocks);
  SequenceDraws(const SequenceDraws&) = delete;
  ~SequenceDraws();

  /// Throws if there are none for `settings`.
  static SequenceDraws& Of(const Settings& settings);
  /// The first of the next `count` values of a sequence. Safe to call from any thread.
  int64_t Take(uint64_t counter, size_t count);
  /// How many values of each block have been taken.
  std::vector<uint64_t> Taken() const { return {taken_.begin(), taken_.end()}; }

 private:
  const Settings& settings_;
  const std::span<const SequenceBlock> blocks_;
  std::vector<std::atomic<uint64_t>> taken_;
};

}  // namespace firn
