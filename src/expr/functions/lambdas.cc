// FILTER, TRANSFORM and REDUCE.
//
// A lambda's body is a closed expression over numbered columns, which its call holds in serialised form as a
// constant. So nothing that rewrites expressions sees the parameters. The call's arguments are that constant,
// the array, and the values of the body's columns after the first, which is the element.

#include <unordered_map>
#include <utility>

#include "base/serial.h"
#include "data/vector_builder.h"
#include "expr/evaluator.h"
#include "expr/functions/families.h"
#include "expr/semi_structured.h"

namespace firn {
namespace {

constexpr size_t kFirstPassed = 2;

/// Runs the body on elements, a batch at a time.
class LambdaKernel : public Kernel {
 public:
  LambdaKernel(const Expr& call, const Settings& settings) : body_(Compile(call, settings)) {}

 protected:
  /// Undefined for a row without an array.
  static Variant ArrayAt(std::span<const Vector> args, size_t row) {
    return args[1].IsNull(row) ? Variant() : Variant(args[1].StringAt(row).view());
  }

  /// The body's input for `elements`, each of which belongs to one of `rows`.
  static Batch InputFor(std::span<const Vector> args, std::span<const Variant> elements, Selection rows) {
    row_kernel::Output column(Physical::kString, args.subspan(1, 1), elements.size());
    for (size_t i = 0; i < elements.size(); ++i) column.Set(i, Defined(elements[i]));
    Batch input{{column.Finish()}, elements.size()};
    for (const Vector& passed : args.subspan(kFirstPassed)) input.columns.push_back(passed.Take(rows));
    return input;
  }

  Vector Apply(const Batch& input) { return body_.Evaluate(input)[0]; }

 private:
  static Evaluator Compile(const Expr& call, const Settings& settings) {
    const auto body = Deserialize<ExprPtr>(call.args[0]->value.string());
    std::vector<Column> layout = {{0, Type::Variant()}};
    for (size_t i = kFirstPassed; i < call.args.size(); ++i)
      layout.push_back({static_cast<ColumnId>(layout.size()), call.args[i]->type});
    return {{&body, 1}, layout, settings};
  }

  Evaluator body_;
};

template <bool kFilters>
class MapKernel final : public LambdaKernel {
 public:
  using LambdaKernel::LambdaKernel;

  Vector Run(std::span<const Vector> args, size_t rows) override {
    row_kernel::Output output(Physical::kString, {}, rows);
    for (uint32_t row = 0; row < rows;) {
      const uint32_t first = row;
      std::vector<Variant> elements;
      std::vector<uint32_t> owners;
      for (; row < rows && elements.size() < kBatchRows; ++row) {
        const Variant array = ArrayAt(args, row);
        for (size_t i = 0; i < array.count(); ++i) elements.push_back(array.child(i));
        owners.resize(elements.size(), row);
      }
      const Vector results = elements.empty() ? Vector() : Apply(InputFor(args, elements, owners));
      ContainerBuilder array;
      size_t next = 0;
      for (uint32_t owner = first; owner < row; ++owner) {
        for (; next < owners.size() && owners[next] == owner; ++next)
          Add(array, elements[next], results, next);
        array.FinishArray(output.EmptyText());
        args[1].IsNull(owner) ? output.SetNull(owner) : output.SetText(owner);
      }
    }
    return output.Finish();
  }

 private:
  static void Add(ContainerBuilder& array, Variant element, const Vector& results, size_t index) {
    if (!kFilters) return array.Add(results.IsNull(index) ? "" : results.StringAt(index).view());
    if (!results.IsNull(index) && results.IntegerAt(index) != 0) array.Add(element);
  }
};

/// Takes the first element of every row, then the second, and so on. The body's second column is the
/// accumulator.
class ReduceKernel final : public LambdaKernel {
 public:
  ReduceKernel(const Expr& call, const Settings& settings) : LambdaKernel(call, settings), type_(call.type) {}

  Vector Run(std::span<const Vector> args, size_t rows) override {
    std::vector<Vector> finished = {Vector::Constant({}, type_, 1)};
    std::vector<uint32_t> places(rows, 0);
    uint32_t next_place = 1;
    std::vector<uint32_t> open;
    for (uint32_t row = 0; row < rows; ++row) {
      if (!args[1].IsNull(row)) open.push_back(row);
    }
    if (open.empty()) return Vector::Constant({}, type_, rows);
    Vector accumulated = args[kFirstPassed].Take(open);
    for (size_t step = 0;; ++step) {
      std::vector<Variant> elements;
      std::vector<uint32_t> going_on;  // These two are positions in `open`.
      std::vector<uint32_t> ending;
      for (uint32_t i = 0; i < open.size(); ++i) {
        const Variant array = ArrayAt(args, open[i]);
        if (step == array.count()) {
          places[open[i]] = next_place++;
          ending.push_back(i);
        } else {
          open[going_on.size()] = open[i];
          going_on.push_back(i);
          elements.push_back(array.child(step));
        }
      }
      open.resize(going_on.size());
      if (!ending.empty()) finished.push_back(Detached(accumulated, ending));
      if (open.empty()) return Concatenate(finished).Take(places);
      Batch input = InputFor(args, elements, open);
      input.columns[1] = Detached(accumulated, going_on);
      accumulated = Apply(input);
    }
  }

 private:
  /// Copies strings, or each step's would keep those of all the steps before alive.
  Vector Detached(const Vector& values, Selection rows) const {
    if (type_.representation() != Representation::kString) return values.Take(rows);
    VectorBuilder copy(type_, rows.size());
    for (const uint32_t row : rows) copy.Append(values, row);
    return copy.Finish();
  }

  Type type_;
};

/// `passed` holds the accumulator's first value, if the lambda has one.
ExprPtr CallWithLambda(std::string name, ExprPtr array, std::vector<ExprPtr> passed,
                       const LambdaFunction& lambda, const Type& type, const Settings& settings) {
  const Column& element = lambda.parameters.back();
  std::unordered_map<ColumnId, ExprPtr> inside;
  inside[element.id] =
      BindCast(MakeColumn({0, Type::Variant()}), element.type, CastMode::kExplicit, settings);
  if (!passed.empty()) inside[lambda.parameters[0].id] = MakeColumn({1, type});
  const ExprPtr body = Substitute(lambda.body, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is_column()) return nullptr;
    ExprPtr& column = inside[part->column];
    if (!column) {
      passed.push_back(part);
      column = MakeColumn({static_cast<ColumnId>(passed.size()), part->type});
    }
    return column;
  });
  passed.insert(passed.begin(),
                {MakeConstant(Value::String(Serialize(body)), Type::Binary()), std::move(array)});
  if (IsVolatile(*body)) name += "_volatile";
  return Invoke(name, std::move(passed), type);
}

template <class WholeKernel>
void Implement(FunctionRegistry& registry, const std::string& name) {
  registry.ImplementKernel<WholeKernel>(name, Behavior::kFallible, KernelInput::kOwnNulls);
  registry.ImplementKernel<WholeKernel>(name + "_volatile", Behavior::kVolatile, KernelInput::kOwnNulls);
}

}  // namespace

ExprPtr FilterElements(ExprPtr array, const LambdaFunction& lambda, const Settings& settings) {
  return CallWithLambda("filter", std::move(array), {}, lambda, Type::Array(), settings);
}

ExprPtr TransformElements(ExprPtr array, const LambdaFunction& lambda, const Settings& settings) {
  const ExprPtr body = BindCast(lambda.body, Type::Variant(), CastMode::kExplicit, settings);
  return CallWithLambda("transform", std::move(array), {}, {lambda.parameters, body}, Type::Array(),
                        settings);
}

ExprPtr ReduceElements(ExprPtr array, ExprPtr initial, const LambdaFunction& lambda,
                       const Settings& settings) {
  return CallWithLambda("reduce", std::move(array), {std::move(initial)}, lambda, lambda.body->type,
                        settings);
}

void AddLambdas(FunctionRegistry& registry) {
  Implement<MapKernel<true>>(registry, "filter");
  Implement<MapKernel<false>>(registry, "transform");
  Implement<ReduceKernel>(registry, "reduce");
  // A call with a lambda in its place is bound before it gets here.
  const TypingRule refuse = [](const FunctionCall& call) -> ExprPtr { throw call.Mismatch(); };
  registry.AddRule("FILTER TRANSFORM", {2, 2}, refuse);
  registry.AddRule("REDUCE", {3, 3}, refuse);
}

}  // namespace firn
