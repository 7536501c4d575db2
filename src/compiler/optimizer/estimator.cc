#include "compiler/optimizer/estimator.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/optimizer/plan_facts.h"
#include "expr/evaluator.h"
#include "expr/scalar_function.h"
#include "plan/defined_columns.h"
#include "plan/relational.h"
#include "plan/result_scan.h"
#include "plan/sources.h"
#include "plan/stage_scan.h"

namespace firn::optimizer {
namespace {

// For what statistics say nothing of.
constexpr double kInequalitySelectivity = 0.4;
constexpr double kFunctionSelectivity = 0.1;
constexpr double kLeastNullFraction = 0.02;
constexpr double kLeastUnmatched = 0.1;
constexpr double kGuessedDistinct = 30;
constexpr double kWorkingTableRows = 100;
constexpr double kIterations = 10;
constexpr double kElementsPerValue = 5;
constexpr double kStagedRowBytes = 100;
constexpr double kMostRows = 1e30;

std::optional<double> AsNumber(const Value& value) {
  if (value.is_integer()) return static_cast<double>(value.integer());
  if (value.is_double() && std::isfinite(value.real())) return value.real();
  return std::nullopt;
}

std::optional<std::pair<double, double>> AsRange(const Value& min, const Value& max) {
  const std::optional<double> low = AsNumber(min);
  const std::optional<double> high = AsNumber(max);
  if (!low || !high) return std::nullopt;
  return std::pair(*low, *high);
}

double EqualShare(const ValueEstimate& value) {
  return 1 / (value.is_guess ? std::min(value.distinct, kGuessedDistinct) : value.distinct);
}

bool IsUpperBound(CompareOp op) { return op == CompareOp::kLess || op == CompareOp::kLessEqual; }
bool IsLowerBound(CompareOp op) { return op == CompareOp::kGreater || op == CompareOp::kGreaterEqual; }

/// The share of the values that lie on the wanted side of `bound`.
double RangeShare(const ValueEstimate& value, CompareOp op, double bound) {
  const auto [low, high] = *value.range;
  const double step = 1 / value.distinct;
  const bool splits_above = op == CompareOp::kLessEqual || op == CompareOp::kGreater;
  double below = bound > high ? 1 : 0;
  if (bound >= low && bound <= high) {
    below = (high > low ? (bound - low) / (high - low) * (1 - step) : 0) + (splits_above ? step : 0);
  }
  return std::clamp(IsUpperBound(op) ? below : 1 - below, 0.0, 1.0);
}

void NarrowRange(ValueEstimate& value, const Expr& predicate) {
  if (!value.range || predicate.kind != ExprKind::kCompare || !predicate.args[0]->is_column()) return;
  const std::optional<double> bound = AsNumber(predicate.args[1]->value);
  if (!bound) return;
  auto& [low, high] = *value.range;
  const double within = std::clamp(*bound, low, high);
  if (IsUpperBound(predicate.op) || predicate.op == CompareOp::kEqual) high = within;
  if (IsLowerBound(predicate.op) || predicate.op == CompareOp::kEqual) low = within;
}

}  // namespace

ValueEstimate WithinReachOf(ValueEstimate key, double rows, const ValueEstimate& other) {
  if (!key.range || !other.range || key.range->first >= key.range->second) return key;
  const auto [low, high] = *key.range;
  const double overlap = std::min(high, other.range->second) - std::max(low, other.range->first);
  key.distinct = std::max({1.0, key.distinct * overlap / (high - low), std::min(key.distinct, rows)});
  return key;
}

double KeyDomain(std::span<const std::pair<ValueEstimate, ValueEstimate>> keys) {
  double product = 1;
  double widest = 1;
  double left_rows = 1;
  double right_rows = 1;
  for (const auto& [left, right] : keys) {
    const double domain = std::max(left.distinct, right.distinct);
    product *= domain;
    widest = std::max(widest, domain);
    left_rows = std::max(left_rows, left.source_rows);
    right_rows = std::max(right_rows, right.source_rows);
  }
  return std::min(product, std::max(widest, std::min(left_rows, right_rows)));
}

void Estimator::Annotate(PlanNode& node) {
  context_.CheckCancellation();
  const double rows = node.estimated_rows = std::clamp(RowsOf(node), 1.0, kMostRows);
  ForEachDefinedColumn(node, [&](const Column& column) {
    columns_.try_emplace(column.id, ValueEstimate{.distinct = rows, .source_rows = rows, .is_guess = true});
  });
}

double Estimator::RowsOf(const PlanNode& node) {
  const double input = node.inputs.empty() ? 0 : node.input().estimated_rows;
  switch (node.kind) {
    case PlanKind::kScan:
      return ScanRows(node.As<ScanNode>());
    case PlanKind::kValues:
      return static_cast<double>(node.As<ValuesNode>().rows.size());
    case PlanKind::kGenerate:
      return static_cast<double>(node.As<GenerateNode>().rows);
    case PlanKind::kResultScan:
      return static_cast<double>(node.As<ResultScanNode>().rows);
    case PlanKind::kStageScan: {
      double bytes = 0;
      for (const StagedFile& file : node.As<StageScanNode>().files) bytes += static_cast<double>(file.bytes);
      return bytes / kStagedRowBytes;
    }
    case PlanKind::kSharedScan: {
      const auto& scan = node.As<SharedScanNode>();
      for (size_t i = 0; i < scan.columns.size(); ++i)
        columns_[scan.columns[i].id] = columns_[scan.sources[i]];
      return context_.plan.shared[scan.subplan]->estimated_rows;
    }
    case PlanKind::kFilter:
      return input * Apply(node.As<FilterNode>().predicates);
    case PlanKind::kProject:
      for (const auto& [column, value] : node.As<ProjectNode>().assignments) columns_[column.id] = Of(*value);
      return input;
    case PlanKind::kAggregate:
      return AggregateRows(node);
    case PlanKind::kFlatten:
      return input * kElementsPerValue;
    case PlanKind::kSort:
      return std::min(input, static_cast<double>(node.As<SortNode>().limit.value_or(UINT64_MAX)));
    case PlanKind::kLimit:
      return std::min(input, static_cast<double>(node.As<LimitNode>().limit.value_or(UINT64_MAX)));
    case PlanKind::kWorkingTable:
      return kWorkingTableRows;
    case PlanKind::kRecursion:
      return input + (kIterations * node.input(1).estimated_rows);
    case PlanKind::kUnionAll:
      return UnionRows(node);
    case PlanKind::kJoin: {
      const auto& join = node.As<JoinNode>();
      return std::max(input * Fanout(join), IsDrivenByLeft(join.type) ? 0 : join.input(1).estimated_rows);
    }
    default:
      return input;
  }
}

double Estimator::ScanRows(const ScanNode& scan) {
  const double rows = std::max(1.0, context_.statistics.Rows(scan));
  for (const ScanColumn& column : scan.columns) {
    const TableStatistics::Field& field = context_.statistics.Of(scan, column);
    ValueEstimate& estimate = columns_[column.column.id] = {
        .distinct = field.distinct, .source_rows = rows, .source = scan.columns[0].column.id};
    if (!field.range) continue;
    estimate.null_fraction = static_cast<double>(field.range->nulls) / rows;
    estimate.range = AsRange(field.range->min, field.range->max);
  }
  double assigned = 0;
  for (const FileRef& file : scan.files) assigned += static_cast<double>(file.rows);
  return std::min(scan.files_total == 0 ? rows : assigned, rows * Apply(scan.filters));
}

double Estimator::AggregateRows(const PlanNode& node) {
  const auto& aggregate = node.As<AggregateNode>();
  const double input = node.input().estimated_rows;
  std::vector<ExprPtr> keys;
  for (const auto& [column, value] : aggregate.keys) {
    columns_[column.id] = Of(*value);
    keys.push_back(MakeColumn(column));
  }
  if (aggregate.grouping_sets.empty()) return Groups(keys, input);
  double total = 0;
  for (const std::vector<uint32_t>& set : aggregate.grouping_sets) {
    std::vector<ExprPtr> some;
    some.reserve(set.size());
    for (const uint32_t key : set) some.push_back(keys[key]);
    total += Groups(some, input);
  }
  return total;
}

double Estimator::Groups(const std::vector<ExprPtr>& keys, double rows) const {
  std::map<ColumnId, double> by_source;
  for (const ExprPtr& key : keys) {
    const ValueEstimate value = Of(*key);
    double& combinations = by_source.try_emplace(value.source, 1).first->second;
    combinations = std::min(combinations * value.distinct, value.source == 0 ? rows : value.source_rows);
  }
  double groups = 1;
  for (const auto& [source, combinations] : by_source) groups = std::min(rows, groups * combinations);
  return groups;
}

double Estimator::UnionRows(const PlanNode& node) {
  const auto& all = node.As<UnionAllNode>();
  for (size_t c = 0; c < all.columns.size(); ++c) {
    ValueEstimate merged{.source_rows = 0};
    double constants = 0;
    for (const std::vector<ColumnId>& sources : all.sources) {
      const ValueEstimate& source = columns_[sources[c]];
      constants += source.distinct == 1 ? 1 : 0;
      merged.distinct = std::max({merged.distinct, source.distinct, constants});
      merged.source_rows += source.source_rows;
      merged.is_guess |= source.is_guess;
      if (&sources == all.sources.data() || !source.range) merged.range = source.range;
      if (!merged.range) continue;
      merged.range = {std::min(merged.range->first, source.range->first),
                      std::max(merged.range->second, source.range->second)};
    }
    columns_[all.columns[c].id] = merged;
  }
  double rows = 0;
  for (const PlanPtr& input : all.inputs) rows += input->estimated_rows;
  return rows;
}

ValueEstimate Estimator::Of(const Expr& expr) const {
  if (expr.is_constant()) return {.range = AsRange(expr.value, expr.value)};
  if (expr.is_column()) {
    const auto found = columns_.find(expr.column);
    return found == columns_.end() ? ValueEstimate{.distinct = 2} : found->second;
  }
  if (expr.type.id == TypeId::kBoolean) return {.distinct = 2};
  if (expr.kind == ExprKind::kCall) return OfCall(expr);
  ValueEstimate merged{.distinct = 0};
  for (size_t i = 0; i < expr.args.size(); ++i) {
    if (expr.kind == ExprKind::kCase && i % 2 == 0 && i + 1 < expr.args.size()) continue;
    const ValueEstimate branch = Of(*expr.args[i]);
    merged.distinct += branch.distinct;
    merged.source_rows = std::max(merged.source_rows, branch.source_rows);
    merged.is_guess |= branch.is_guess;
  }
  return merged;
}

ValueEstimate Estimator::OfCall(const Expr& call) const {
  if (call.function->name == "retype") return Of(*call.args[0]);
  ValueEstimate result{.is_guess = true};
  std::optional<std::pair<double, double>> first_range;
  bool rest_are_constant = true;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueEstimate arg = Of(*call.args[i]);
    result.source_rows = std::max(result.source_rows, arg.source_rows);
    result.distinct = std::min(result.distinct * arg.distinct, std::max(result.source_rows, arg.distinct));
    if (i == 0) first_range = arg.range;
    if (!call.args[i]->is_constant()) result.source = i == 0 || arg.source == result.source ? arg.source : 0;
    rest_are_constant &= i == 0 || call.args[i]->is_constant();
  }
  if (!call.function->is_monotonic || !first_range || !rest_are_constant ||
      call.args[0]->type.representation() != Representation::kInteger) {
    return result;
  }
  const auto at = [&](double value) {
    std::vector<ExprPtr> args = call.args;
    args[0] = MakeInteger(static_cast<Int128>(std::clamp(value, -1e37, 1e37)), args[0]->type);
    return EvaluateConstant(WithArgs(call, std::move(args)), context_.settings);
  };
  try {
    result.range = AsRange(at(first_range->first), at(first_range->second));
  } catch (const Error&) {
    return result;
  }
  if (result.range && call.type.representation() == Representation::kInteger) {
    result.distinct = std::clamp(result.range->second - result.range->first + 1, 1.0, result.distinct);
    result.is_guess = false;
  }
  return result;
}

double Estimator::ComparisonSelectivity(const Expr& comparison) const {
  const CompareOp op = comparison.op;
  const ValueEstimate left = Of(*comparison.args[0]);
  const ValueEstimate right = Of(*comparison.args[1]);
  const double present = (1 - left.null_fraction) * (1 - right.null_fraction);
  const bool with_constant = comparison.args[1]->is_constant();
  if (IsLowerBound(op) || IsUpperBound(op)) {
    const bool is_known = with_constant && left.range && right.range;
    return present * (is_known ? RangeShare(left, op, right.range->first) : kInequalitySelectivity);
  }
  const double equal = with_constant ? EqualShare(left) : 1 / std::max(left.distinct, right.distinct);
  return present * (op == CompareOp::kEqual || op == CompareOp::kSame ? equal : 1 - std::min(equal, 0.5));
}

double Estimator::Selectivity(const Expr& predicate) {
  switch (predicate.kind) {
    case ExprKind::kConstant:
      return predicate.value.boolean() ? 1 : 0;
    case ExprKind::kCompare:
      return ComparisonSelectivity(predicate);
    case ExprKind::kAnd: {
      std::vector<std::pair<ColumnId, ValueEstimate>> before;
      ForEachColumn(predicate, [&](const Expr& column) { before.emplace_back(column.column, Of(column)); });
      const double all = Apply(predicate.args);
      for (const auto& [column, estimate] : before) columns_[column] = estimate;
      return all;
    }
    case ExprKind::kOr: {
      double none = 1;
      for (const ExprPtr& term : predicate.args) none *= 1 - Selectivity(*term);
      return 1 - none;
    }
    case ExprKind::kNot:
      return std::max(1 - Selectivity(*predicate.args[0]), kLeastNullFraction);
    case ExprKind::kIsNull:
      return std::max(Of(*predicate.args[0]).null_fraction, kLeastNullFraction);
    case ExprKind::kIn:
      return std::min(1.0, static_cast<double>(predicate.list->size()) * EqualShare(Of(*predicate.args[0])));
    case ExprKind::kCall:
      return kFunctionSelectivity;
    default:
      return 0.5;
  }
}

double Estimator::Apply(const Predicates& predicates) {
  double all = 1;
  for (const ExprPtr& predicate : predicates) {
    const double share = Selectivity(*predicate);
    all *= share;
    const Expr* column = SoleColumn(*predicate);
    if (column == nullptr) continue;
    ValueEstimate& value = columns_[column->column];
    value.distinct =
        std::max(1.0, value.distinct * std::min(1.0, share / std::max(1e-9, 1 - value.null_fraction)));
    value.null_fraction = 0;
    NarrowRange(value, *predicate);
  }
  return all;
}

double Estimator::FanoutAs(JoinType type, const JoinNode& join) {
  if (type == JoinType::kMark || type == JoinType::kSingle) return 1;
  const ColumnSet right = OutputSet(join.input(1));
  std::vector<std::pair<ValueEstimate, ValueEstimate>> keys;
  double matches = join.input(1).estimated_rows;
  double covered = 1;  // The share of the left side's values that the right side could have.
  for (const ExprPtr& condition : join.conditions) {
    if (const std::optional<Equality> equality = SplitEquality(*condition, right)) {
      const ValueEstimate left = Of(*equality->outside);
      const auto& key =
          keys.emplace_back(left, WithinReachOf(Of(*equality->inside), join.input(1).estimated_rows, left));
      covered = std::min(covered, key.second.distinct / key.first.distinct);
    } else {
      matches *= Selectivity(*condition);
    }
  }
  matches /= KeyDomain(keys);
  switch (type) {
    case JoinType::kInner:
      return matches;
    case JoinType::kSemi:
      return std::min(matches, covered);
    case JoinType::kAnti:
      return std::max(1 - std::min(matches, covered), kLeastUnmatched);
    default:
      return std::max(matches, 1.0);
  }
}

}  // namespace firn::optimizer
