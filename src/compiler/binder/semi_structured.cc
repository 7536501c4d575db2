#include "compiler/binder/semi_structured.h"

#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/star.h"
#include "data/decimal.h"
#include "expr/semi_structured.h"

namespace firn::binder {
namespace {

/// A scale can rise a digit at a time, up to the 12 that products and quotients may gain.
constexpr int kMostWidenings = 14;

ExprPtr ConstantHeldBy(Variant element, const Settings& settings) {
  if (element.is_nullish()) return MakeNull();
  if (element.is(VariantKind::kNumber))
    return BindNumberLiteral(FormatDecimal(element.integer(), element.scale()));
  return BindCast(MakeConstant(Value::String(std::string(element)), Type::Variant()),
                  TypeOfKind(element.kind()), CastMode::kExplicit, settings);
}

ExprPtr BindArrayConstant(const ast::ArrayConstant& array, ExpressionBinder& binder) {
  std::vector<ExprPtr> items;
  items.reserve(array.items.size());
  for (const ast::ExprPtr& item : array.items) BindListItem(*item, binder, items);
  return BindFunction("ARRAY_CONSTRUCT", std::move(items), binder.settings());
}

ExprPtr BindObjectConstant(const ast::ObjectConstant& object, ExpressionBinder& binder) {
  std::vector<ExprPtr> items;
  for (const ast::ExprPtr& item : object.items) {
    if (!item->Is<ast::Star>()) {
      items.push_back(binder.Bind(*item));
      continue;
    }
    for (NamedValue& column : ExpandStar(item->As<ast::Star>(), binder))
      items.insert(items.end(), {MakeText(std::move(column.name)), std::move(column.value)});
  }
  return BindFunction("OBJECT_CONSTRUCT", std::move(items), binder.settings());
}

/// The body sees the parameters, and then whatever `outer` sees.
LambdaFunction BindLambda(const ast::Lambda& lambda, const std::vector<Type>& types,
                          ExpressionBinder& outer) {
  BindContext& context = outer.context();
  context.CountQueryBlock(lambda.position);
  LambdaFunction bound;
  ColumnList names;
  for (size_t i = 0; i < types.size(); ++i)
    names.Add({lambda.parameters[i].name.text, bound.parameters.emplace_back(context.NewColumn(types[i]))});
  Environment environment = outer.environment();
  environment.outer = &outer;
  const Scope scope({.columns = std::move(names)});
  PendingColumns pending(context);
  const size_t shallowest_capture = context.shallowest_capture;
  bound.body = ExpressionBinder(environment, scope, pending).In(Clause::kConstant).Bind(*lambda.body);
  // Reading a column of its own query does not make that query correlated.
  if (context.shallowest_capture >= outer.depth()) context.shallowest_capture = shallowest_capture;
  if (pending.NeedsAttaching(*bound.body)) throw NotImplemented("a function of other rows in a lambda");
  return bound;
}

/// The widest type of its kind, since an accumulator grows.
Type RoomyElement(Type type) {
  if (type.id == TypeId::kNumber) return Type::Number(kMaxPrecision, type.scale);
  if (type.id == TypeId::kText) type.length = kMaxTextLength;
  if (type.id == TypeId::kBinary) return Type::Binary();
  return type.id == TypeId::kNull ? Type::Variant() : type;
}

/// An accumulator without a declared type takes one that holds both `initial` and what the body gives.
ExprPtr BindReduce(ExprPtr array, const ExprPtr& initial, const ast::Lambda& lambda, std::vector<Type> types,
                   ExpressionBinder& binder) {
  const Settings& settings = binder.settings();
  const bool is_declared = lambda.parameters[0].type.has_value();
  if (!is_declared) types[0] = RoomyElement(initial->type);
  LambdaFunction bound = BindLambda(lambda, types, binder);
  for (int round = 0; !is_declared && round < kMostWidenings; ++round) {
    const Type wider =
        RoomyElement(CommonType(std::vector{MakeColumn(bound.parameters[0]), bound.body}, settings));
    if (wider == types[0]) break;
    types[0] = wider;
    bound = BindLambda(lambda, types, binder);
  }
  bound.body = BindCast(bound.body, types[0], CastMode::kExplicit, settings);
  return ReduceElements(std::move(array), BindCast(initial, types[0], CastMode::kExplicit, settings), bound,
                        settings);
}

}  // namespace

ExprPtr BindSemiStructured(const ast::Expr& expr, ExpressionBinder& binder) {
  if (expr.Is<ast::ArrayConstant>()) return BindArrayConstant(expr.As<ast::ArrayConstant>(), binder);
  if (expr.Is<ast::ObjectConstant>()) return BindObjectConstant(expr.As<ast::ObjectConstant>(), binder);
  const auto& step = expr.As<ast::Subscript>();
  return BindFunction("GET", {binder.Bind(*step.base), binder.Bind(*step.index)}, binder.settings());
}

void BindListItem(const ast::Expr& item, ExpressionBinder& binder, std::vector<ExprPtr>& list) {
  if (!item.Is<ast::Marked>() || item.As<ast::Marked>().mark != ast::Marked::Mark::kSpread)
    return list.push_back(binder.Bind(item));
  const Settings& settings = binder.settings();
  const ExprPtr operand = Folded(binder.Bind(*item.As<ast::Marked>().operand), settings);
  if (!operand->is_constant() || operand->type.id != TypeId::kArray || operand->value.is_null())
    throw Error(errors::kArgumentNotConstant, "the operand of ** needs to be a constant array",
                item.position);
  const Variant array(operand->value.string());
  for (size_t i = 0; i < array.count(); ++i) list.push_back(ConstantHeldBy(array.child(i), settings));
}

bool HasLambda(const ast::Call& call) {
  const std::string& name = call.name.last();
  const bool fits = call.args.size() == 3
                        ? name == "REDUCE"
                        : call.args.size() == 2 && (name == "FILTER" || name == "TRANSFORM");
  return fits && call.args.back()->Is<ast::Lambda>();
}

ExprPtr BindLambdaCall(const ast::Call& call, ExpressionBinder& binder) {
  const Settings& settings = binder.settings();
  const std::string& name = call.name.last();
  const auto& lambda = call.args.back()->As<ast::Lambda>();
  if (lambda.parameters.size() != call.args.size() - 1) {
    throw Error(
        errors::kInvalidArgumentTypes,
        "The lambda of " + name + (name == "REDUCE" ? " takes two arguments." : " takes one argument."),
        lambda.position);
  }
  std::vector<Type> types;
  types.reserve(lambda.parameters.size());
  for (const ast::Lambda::Parameter& parameter : lambda.parameters)
    types.push_back(parameter.type ? BindType(*parameter.type, settings) : Type::Variant());
  ExprPtr array = VariantArgument({name, {binder.Bind(*call.args[0])}, settings}, 0, Parameter::kArray);
  if (name == "REDUCE")
    return BindReduce(std::move(array), binder.Bind(*call.args[1]), lambda, types, binder);
  LambdaFunction bound = BindLambda(lambda, types, binder);
  if (name == "TRANSFORM") return TransformElements(std::move(array), bound, settings);
  bound.body = BindCondition(bound.body, settings);
  return FilterElements(std::move(array), bound, settings);
}

}  // namespace firn::binder
