#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/expression_binder.h"
#include "compiler/binder/reshaping.h"
#include "expr/evaluator.h"
#include "expr/typing.h"
#include "plan/relational.h"
#include "plan/window.h"

namespace firn::binder {
namespace {

constexpr double kMostRows = 1'000'000;

double NumberUpTo(double most, const ast::Expr& expr, std::string_view what, const Environment& environment) {
  const Settings& settings = environment.context.settings();
  const Value value = EvaluateConstant(
      BindCast(BindConstant(expr, environment), Type::Float(), CastMode::kImplicit, settings), settings);
  if (!value.is_null() && value.real() >= 0 && value.real() <= most) return value.real();
  throw Error(errors::kInvalidParameter,
              "The " + std::string(what) + " of a sample must be from 0 to " +
                  std::to_string(static_cast<int64_t>(most)) + ".",
              expr.position);
}

/// A 64-bit integer for each row of `from` that depends on the seed and the data alone, however that is
/// spread over files and threads. Equal rows are numbered, so that each has its own chance.
ExprPtr SeededDraw(FromClause& from, double seed, BindContext& context) {
  auto window = MakePlan<WindowNode>(std::move(from.plan));
  const Column copy = context.NewColumn(Type::Number(18));
  std::vector<ExprPtr> values = {MakeInteger(static_cast<int64_t>(seed))};
  for (const NamedColumn& named : from.scope.columns().all()) values.push_back(MakeColumn(named.column));
  const ExprPtr row = BindFunction("HASH", std::move(values), context.settings());
  window->partition_by = {row};
  window->functions.push_back({copy, {.function = "ROW_NUMBER", .type = copy.type}});
  from.plan = std::move(window);
  return BindFunction("HASH", {row, MakeColumn(copy)}, context.settings());
}

}  // namespace

FromClause BindSample(const ast::Sample& sample, const Environment& environment) {
  BindContext& context = environment.context;
  const NestingMeter::Level level(context.nesting(), sample.position);
  FromClause from = BindFrom(*sample.input, {}, environment);
  context.volatile_part = "SAMPLE";
  ExprPtr draw = BindFunction("RANDOM", {}, context.settings());
  if (sample.is_row_count) {
    if (sample.seed || sample.by_block) {
      throw Error(errors::kInvalidStatement, "A sample of a number of rows takes no SEED, SYSTEM or BLOCK.",
                  sample.position);
    }
    auto sort = MakePlan<SortNode>(std::move(from.plan));
    sort->keys.push_back({std::move(draw)});
    auto limit = MakePlan<LimitNode>(std::move(sort));
    limit->limit = static_cast<uint64_t>(NumberUpTo(kMostRows, *sample.size, "row count", environment));
    from.plan = std::move(limit);
    return from;
  }

  const double percent = NumberUpTo(100, *sample.size, "percentage", environment);
  if (sample.seed) draw = SeededDraw(from, NumberUpTo(INT32_MAX, *sample.seed, "seed", environment), context);
  const Int128 threshold = static_cast<Int128>(percent / 100 * 0x1p64) + INT64_MIN;
  from.plan =
      Filter(std::move(from.plan), {MakeCompare(CompareOp::kLess, std::move(draw), MakeInteger(threshold))});
  return from;
}

}  // namespace firn::binder
