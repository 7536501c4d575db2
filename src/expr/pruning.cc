#include "expr/pruning.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/error.h"
#include "expr/evaluator.h"
#include "expr/scalar_function.h"

namespace firn {
namespace {

/// What an expression may evaluate to. A NULL bound is no bound.
struct Interval {
  Value min;
  Value max;
  bool may_be_null = true;
  bool may_be_value = true;
};

/// What a predicate may evaluate to.
struct Truths {
  bool may_be_true = true;
  bool may_be_false = true;
  bool may_be_null = true;

  Truths Negated() const { return {may_be_false, may_be_true, may_be_null}; }
};

bool AllBelow(const Interval& a, const Interval& b) {
  return !a.max.is_null() && !b.min.is_null() && a.max.Compare(b.min) < 0;
}

bool NoneAbove(const Interval& a, const Interval& b) {
  return !a.max.is_null() && !b.min.is_null() && a.max.Compare(b.min) <= 0;
}

/// The text that every match of a LIKE or STARTSWITH call begins with.
struct Prefix {
  std::string text;
  bool is_sufficient = false;
};

std::optional<Prefix> RequiredPrefix(const Expr& call) {
  const bool is_like = call.function->name == "like";
  if (!is_like && call.function->name != "startswith") return std::nullopt;
  for (size_t i = 1; i < call.args.size(); ++i) {
    if (!call.args[i]->is_constant() || !call.args[i]->value.is_string()) return std::nullopt;
  }
  const std::string& pattern = call.args[1]->value.string();
  if (!is_like) return Prefix{pattern, true};
  const bool has_escape = call.args.size() > 2;
  const size_t end = pattern.find_first_of(has_escape ? "%_" + call.args[2]->value.string() : "%_");
  return Prefix{pattern.substr(0, end),
                !has_escape && end != std::string::npos && pattern.substr(end) == "%"};
}

class RangeTester {
 public:
  RangeTester(RangeLookup ranges, const Settings& settings) : ranges_(ranges), settings_(settings) {}

  Truths Test(const Expr& predicate) const {
    switch (predicate.kind) {
      case ExprKind::kCompare:
        return TestComparison(predicate.op, IntervalOf(*predicate.args[0]), IntervalOf(*predicate.args[1]));
      case ExprKind::kAnd:
        return TestAnd(predicate, false);
      case ExprKind::kOr:
        return TestAnd(predicate, true).Negated();
      case ExprKind::kNot:
        return Test(*predicate.args[0]).Negated();
      case ExprKind::kIsNull: {
        const Interval operand = IntervalOf(*predicate.args[0]);
        return {operand.may_be_null, operand.may_be_value, false};
      }
      case ExprKind::kIn:
        return TestIn(IntervalOf(*predicate.args[0]), *predicate.list);
      case ExprKind::kCall:
        if (const auto prefix = RequiredPrefix(predicate)) {
          return TestPrefix(IntervalOf(*predicate.args[0]), *prefix);
        }
        break;
      default:
        break;
    }
    const Value yes = Value::Boolean(true);
    return TestComparison(CompareOp::kEqual, IntervalOf(predicate), {yes, yes, false});
  }

 private:
  Interval IntervalOf(const Expr& expr) const {
    if (expr.is_constant()) return {expr.value, expr.value, expr.value.is_null(), !expr.value.is_null()};
    if (expr.kind == ExprKind::kCall) return IntervalOfCall(expr);
    const ColumnRange* range = expr.is_column() ? ranges_(expr.column) : nullptr;
    if (range == nullptr) return {};
    return {range->min, range->max, range->nulls > 0, range->nulls < range->rows};
  }

  Interval IntervalOfCall(const Expr& call) const {
    const ScalarFunction& function = *call.function;
    if (call.args.empty() || function.is_volatile || !function.null_in_null_out()) return {};
    const Interval first = IntervalOf(*call.args[0]);
    if (!first.may_be_value) return {Value(), Value(), true, false};
    const auto is_constant = [](const ExprPtr& arg) { return arg->is_constant(); };
    if (!function.is_monotonic || first.min.is_null() || first.max.is_null() ||
        !std::all_of(call.args.begin() + 1, call.args.end(), is_constant)) {
      return {};
    }
    const auto at = [&](const Value& value) {
      std::vector<ExprPtr> args = call.args;
      args[0] = MakeConstant(value, args[0]->type);
      return EvaluateConstant(WithArgs(call, std::move(args)), settings_);
    };
    try {
      Interval result{at(first.min), at(first.max), first.may_be_null};
      return result.min.is_null() || result.max.is_null() ? Interval() : result;
    } catch (const Error&) {
      return {};
    }
  }

  /// The AND of `expr`'s arguments, or of their negations.
  Truths TestAnd(const Expr& expr, bool negate) const {
    Truths all{true, false, false};
    bool must_be_false = false;
    for (const ExprPtr& arg : expr.args) {
      const Truths term = negate ? Test(*arg).Negated() : Test(*arg);
      all.may_be_true &= term.may_be_true;
      all.may_be_false |= term.may_be_false;
      all.may_be_null |= term.may_be_null;
      must_be_false |= !term.may_be_true && !term.may_be_null;
    }
    all.may_be_null &= !must_be_false;
    return all;
  }

  static Truths TestComparison(CompareOp op, const Interval& a, const Interval& b) {
    const bool values = a.may_be_value && b.may_be_value;
    const bool nulls = a.may_be_null || b.may_be_null;
    switch (op) {
      case CompareOp::kEqual:
        return {values && !AllBelow(a, b) && !AllBelow(b, a), values && !(NoneAbove(a, b) && NoneAbove(b, a)),
                nulls};
      case CompareOp::kLess:
        return {values && !NoneAbove(b, a), values && !AllBelow(a, b), nulls};
      case CompareOp::kGreater:
        return TestComparison(CompareOp::kLess, b, a);
      case CompareOp::kSame: {
        const Truths equal = TestComparison(CompareOp::kEqual, a, b);
        const bool one_null = (a.may_be_null && b.may_be_value) || (a.may_be_value && b.may_be_null);
        return {equal.may_be_true || (a.may_be_null && b.may_be_null), equal.may_be_false || one_null, false};
      }
      default:
        return TestComparison(Negated(op), a, b).Negated();
    }
  }

  static Truths TestIn(const Interval& operand, const std::vector<Value>& list) {
    const auto below = [](const Value& a, const Value& b) { return a.Compare(b) < 0; };
    const auto first =
        operand.min.is_null() ? list.begin() : std::lower_bound(list.begin(), list.end(), operand.min, below);
    const bool hit = first != list.end() && !first->is_null() &&
                     (operand.max.is_null() || first->Compare(operand.max) <= 0);
    const bool miss = !(hit && !operand.min.is_null() && operand.min == operand.max);
    const bool lists_null = !list.empty() && list.back().is_null();
    return {operand.may_be_value && hit, operand.may_be_value && miss && !lists_null,
            operand.may_be_null || (miss && lists_null)};
  }

  static Truths TestPrefix(const Interval& subject, const Prefix& prefix) {
    const auto head = [&](const Value& bound) {
      return bound.string().compare(0, prefix.text.size(), prefix.text);
    };
    const int low = subject.min.is_string() ? head(subject.min) : -1;
    const int high = subject.max.is_string() ? head(subject.max) : 1;
    const bool all = prefix.is_sufficient && low == 0 && high == 0;
    return {subject.may_be_value && low <= 0 && high >= 0, subject.may_be_value && !all, subject.may_be_null};
  }

  RangeLookup ranges_;
  const Settings& settings_;
};

}  // namespace

Matches TestRanges(const Expr& predicate, RangeLookup ranges, const Settings& settings) {
  const Truths truths = RangeTester(ranges, settings).Test(predicate);
  if (!truths.may_be_true) return Matches::kNone;
  return truths.may_be_false || truths.may_be_null ? Matches::kSome : Matches::kAll;
}

}  // namespace firn
