#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/operator.h"
#include "expr/evaluator.h"

namespace firn {

/// Hands on the values of some expressions in place of the rows pushed to it.
class Projection final : public Stage {
 public:
  Projection(std::vector<ExprPtr> exprs, Consumer& out, const Execution& execution)
      : Stage(out), exprs_(std::move(exprs)), settings_(execution.settings()), evaluators_(execution) {
    input_.AddUsedBy(exprs_);
  }

  /// What it must be given.
  const Layout& input() const { return input_.layout(); }

  void Push(Batch batch, Task task) override {
    out().Push({evaluators_.Get(task.slot, exprs_, input(), settings_).Evaluate(batch), batch.rows}, task);
  }

  const Cutoff* CutoffOn(size_t position) const override {
    for (size_t i = 0; i < exprs_.size(); ++i) {
      if (!exprs_[i]->is_column() || exprs_[i]->column != input()[position].id) continue;
      const Cutoff* cutoff = out().CutoffOn(i);
      if (cutoff != nullptr &&
          std::ranges::none_of(exprs_, [](const ExprPtr& expr) { return IsVolatile(*expr); }))
        return cutoff;
    }
    return nullptr;
  }

 private:
  std::vector<ExprPtr> exprs_;
  const Settings& settings_;
  LayoutBuilder input_;
  PerSlot<Evaluator> evaluators_;
};

/// Pushes the values of `exprs` over the rows of `node`, a column for each.
inline void RunProjected(const PlanNode& node, std::vector<ExprPtr> exprs, Consumer& out,
                         Execution& execution) {
  Projection projection(std::move(exprs), out, execution);
  Run(node, projection.input(), projection, execution);
}

inline std::vector<ExprPtr> ColumnsOf(const Layout& layout) {
  std::vector<ExprPtr> exprs;
  for (const Column& column : layout) exprs.push_back(MakeColumn(column));
  return exprs;
}

/// The types of `exprs`, for batches that are addressed by position alone.
inline Layout LayoutOf(std::span<const ExprPtr> exprs) {
  Layout layout;
  for (const ExprPtr& expr : exprs) layout.push_back({0, expr->type});
  return layout;
}

}  // namespace firn
