#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/vector.h"
#include "expr/expr.h"
#include "expr/settings.h"

namespace firn {

/// Evaluates expressions on batches, computing what they have in common once. For one thread at a time.
class Evaluator {
 public:
  /// `layout` names the columns of the batches to come. `settings` must outlive this.
  Evaluator(std::span<const ExprPtr> exprs, std::span<const Column> layout, const Settings& settings);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// One vector for each expression.
  std::vector<Vector> Evaluate(const Batch& input);

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

/// The value of an expression without columns. Throws what evaluating it throws.
Value EvaluateConstant(const ExprPtr& expr, const Settings& settings);

}  // namespace firn
