#include "expr/kernel_runner.h"

#include <algorithm>
#include <utility>

#include "data/masks.h"
#include "expr/comparison.h"

namespace firn {

KernelRunner::KernelRunner(const Expr& expr, const Settings& settings) : type_(expr.type) {
  if (expr.kind == ExprKind::kCall) {
    kernel_ = expr.function->make_kernel(expr, settings);
    input_ = expr.function->input;
    is_volatile_ = expr.function->is_volatile;
  } else if (expr.kind == ExprKind::kIn) {
    kernel_ = MakeInKernel(expr.list);
  } else {
    kernel_ = MakeCompareKernel(expr.op);
    if (expr.op == CompareOp::kSame || expr.op == CompareOp::kDistinct) input_ = KernelInput::kOwnNulls;
  }
  const auto varies = [](const ExprPtr& arg) { return !arg->is_constant(); };
  if (std::ranges::count_if(expr.args, varies) == 1) {
    only_variable_ = std::ranges::find_if(expr.args, varies) - expr.args.begin();
  }
}

Vector KernelRunner::Run(std::vector<Vector> args, size_t rows) {
  if (input_ != KernelInput::kOwnNulls &&
      std::ranges::any_of(args, [](const Vector& arg) { return arg.is_constant() && arg.IsNull(0); })) {
    return Vector::Constant({}, type_, rows);
  }
  if (is_volatile_) return RunOnRows(std::move(args), rows);
  if (std::ranges::all_of(args, &Vector::is_constant)) {
    for (Vector& arg : args) arg = arg.Slice(0, 1);
    return RunOnRows(std::move(args), 1).Repeat(0, rows);
  }
  if (std::optional<Vector> result = RunOnEntries(args, rows)) return std::move(*result);
  return RunOnRows(std::move(args), rows);
}

Vector KernelRunner::RunOnRows(std::vector<Vector> args, size_t rows) {
  for (Vector& arg : args) {
    if (arg.is_dictionary() || input_ == KernelInput::kFlatValues) arg = arg.Flatten();
  }
  if (input_ == KernelInput::kOwnNulls || std::ranges::none_of(args, &Vector::may_have_nulls)) {
    return kernel_->Run(args, rows);
  }
  Mask valid = FullMask(rows);
  for (const Vector& arg : args) ClearNulls(valid, arg);
  if (input_ == KernelInput::kValuesAndNulls) return KeepOnly(kernel_->Run(args, rows), std::move(valid));

  const SelectionBuffer present = Select(valid);
  if (present.size() == 0) return Vector::Constant({}, type_, rows);
  const bool all_present = present.size() == rows;
  for (Vector& arg : args) arg = (all_present ? Vector(arg) : arg.Take(View(present))).WithoutValidity();
  Vector result = kernel_->Run(args, present.size());
  return all_present ? result : Spread(result, View(present), rows);
}

std::optional<Vector> KernelRunner::RunOnEntries(const std::vector<Vector>& args, size_t rows) {
  if (!only_variable_) return std::nullopt;
  const Vector& coded = args[*only_variable_];
  if (!coded.is_dictionary() || (coded.may_have_nulls() && input_ == KernelInput::kOwnNulls))
    return std::nullopt;
  if (memo_.entries != coded.entries()) memo_ = {.entries = coded.entries()};
  memo_.rows_seen += rows;
  const size_t entry_count = memo_.entries->size();
  // The whole dictionary is computed once the rows seen suggest that it will pay.
  if (memo_.failed || entry_count > 4 * memo_.rows_seen) return std::nullopt;
  if (!memo_.results) {
    std::vector<Vector> entry_args;
    entry_args.reserve(args.size());
    for (const Vector& arg : args)
      entry_args.push_back(&arg == &coded ? *memo_.entries : arg.Slice(0, entry_count));
    try {
      memo_.results = std::make_shared<const Vector>(RunOnRows(std::move(entry_args), entry_count).Flatten());
    } catch (const Error&) {
      // The entry at fault may be one that no row uses. If a row does, it fails again.
      memo_.failed = true;
      return std::nullopt;
    }
  }
  const Vector& results = *memo_.results;
  if (results.physical() == Physical::kString && !results.may_have_nulls()) {
    return Vector::Dictionary(coded.codes(), memo_.results);
  }
  const Vector codes = coded.codes().ToWidth(Physical::kInt32);
  Vector result = results.Take({codes.data<uint32_t>(), rows});
  return coded.may_have_nulls() ? KeepOnly(result, ValidMask(coded)) : result;
}

}  // namespace firn
