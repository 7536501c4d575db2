#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/vector.h"
#include "expr/expr.h"
#include "expr/settings.h"

namespace firn {

/// Computes one call for batches of rows. Each thread has its own, so it may keep scratch space and caches.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Each of `args` has `rows` rows (at least one), in the form that the function's `input` asks for.
  /// Returns as many rows, in any encoding and with any NULLs of its own. Throws Error on bad data.
  virtual Vector Run(std::span<const Vector> args, size_t rows) = 0;
};

/// How much the evaluator does for a kernel.
enum class KernelInput : uint8_t {
  /// A row with a NULL argument is NULL and never reaches the kernel. Arguments are flat, of any width.
  kFlatValues,
  /// The same, but an argument may be constant instead of flat.
  kValues,
  /// A row with a NULL argument is NULL, but the kernel is shown it, and must not fail on it; the evaluator
  /// adds the NULLs afterwards. Arguments are flat or constant. For cheap loops, where skipping costs more.
  kValuesAndNulls,
  /// The kernel decides what NULLs mean. Arguments are flat or constant.
  kOwnNulls,
};

/// One implementation of a function. The registry maps a SQL name and argument types to these.
///
/// The evaluator runs a call with only constant arguments once, and one on a dictionary once for each entry
/// that is in use, unless the function is volatile.
struct ScalarFunction {
  /// Unique among implementations: plans are serialised by it, and rules recognise functions by it.
  std::string name;
  /// `call` gives the argument and result types, and the values of constant arguments.
  std::unique_ptr<Kernel> (*make_kernel)(const Expr& call, const Settings& settings) = nullptr;
  KernelInput input = KernelInput::kFlatValues;
  bool is_volatile = false;
  /// Whether ordinary data can make it raise an error. If so it is never moved ahead of a filter or join
  /// that might guard it. Overflow of 38 digits does not count.
  bool can_fail = true;
  /// With its other arguments constant, a larger first argument never gives a smaller result; pruning then
  /// sees through it.
  bool is_monotonic = false;

  bool null_in_null_out() const { return input != KernelInput::kOwnNulls; }
};

/// The implementation with this `name`, or null.
const ScalarFunction* FindImplementation(std::string_view name);

}  // namespace firn
