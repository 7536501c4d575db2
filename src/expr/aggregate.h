#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "data/vector.h"
#include "expr/expr.h"
#include "expr/settings.h"

namespace firn {

struct SortKey {
  ExprPtr value;  ///< Already a ComparisonKey.
  bool descending = false;
  bool nulls_first = false;
  FIRN_FIELDS(value, descending, nulls_first)
};

/// A call of one accumulator. Rules may rely on these `function`s, which skip NULLs:
/// COUNT (with no argument, of rows), SUM, MIN, MAX (by machine value) and ANY_VALUE.
struct AggregateCall {
  std::string function;
  std::vector<ExprPtr> args;
  Type type;
  bool distinct = false;  ///< Each group sees equal `args` once. The operator sees to this, as to `filter`.
  ExprPtr filter;         ///< If set, only the rows where it is TRUE count.
  std::vector<SortKey> order_by;  ///< WITHIN GROUP. The accumulator gets these as further arguments.
  FIRN_FIELDS(function, args, type, distinct, filter, order_by)
};

/// An aggregate as a query writes it.
struct AggregateRequest {
  std::string name;  ///< Upper case.
  std::vector<ExprPtr> args;
  bool distinct = false;
  std::vector<SortKey> order_by;
  bool is_window = false;
};

bool IsAggregateFunction(std::string_view name);

/// Types an aggregate and expresses it in accumulators: AVG(x) is SUM(x) / COUNT(x). `declare` is given each
/// call that is needed, and returns the expression that stands for its result.
ExprPtr BindAggregate(const AggregateRequest& request, FunctionRef<ExprPtr(AggregateCall)> declare,
                      const Settings& settings);

/// What `call` gives over no rows.
Value ResultOverNoRows(const AggregateCall& call, const Settings& settings);

/// If the results of `call` over parts of a group can be combined, the function that does it: SUM for SUM,
/// and SUM_OR_ZERO for COUNT. It takes one argument, and gives the same type.
std::optional<std::string> CombiningFunction(const AggregateCall& call);

/// The states of one aggregate for many groups, numbered from 0. For one thread at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds empty groups, up to `groups` in all.
  virtual void Resize(size_t groups) = 0;
  /// Adds row i of `args` (any encoding) to group `groups[i]`.
  virtual void Update(std::span<const Vector> args, Selection groups) = 0;
  /// Adds all `rows` rows to one group.
  virtual void UpdateOne(std::span<const Vector> args, size_t rows, uint32_t group);
  /// Adds group `from[i]` of `other`, made for the same call, to group `to[i]`. May empty those groups of
  /// `other`, whose other groups may be merged elsewhere at the same time.
  virtual void Merge(Accumulator& other, Selection from, Selection to) = 0;
  /// The results of `count` groups from `first`. Different groups may be finished at the same time.
  virtual Vector Finish(size_t first, size_t count) = 0;

  /// The memory held, in constant time.
  virtual size_t ByteSize() const = 0;
};

std::unique_ptr<Accumulator> MakeAccumulator(const AggregateCall& call, const Settings& settings);

}  // namespace firn
