#include "expr/expr.h"

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "base/serial.h"
#include "data/hash.h"
#include "expr/scalar_function.h"

namespace firn {
namespace {

ExprPtr Finish(Expr expr) {
  uint64_t hash = (uint64_t{expr.column} << 32) | (std::to_underlying(expr.kind) << 24) |
                  (std::to_underlying(expr.op) << 16) | (std::to_underlying(expr.type.id) << 8) |
                  expr.type.scale;
  hash = CombineHashes(HashWord(hash), expr.value.Hash());
  if (expr.function != nullptr) hash = CombineHashes(hash, HashBytes(expr.function->name));
  if (expr.list && !expr.list->empty())
    hash = CombineHashes(hash, expr.list->front().Hash() + expr.list->size());
  for (const ExprPtr& arg : expr.args) hash = CombineHashes(hash, arg->hash);
  expr.hash = HashWord(hash);
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr MakePredicate(ExprKind kind, std::vector<ExprPtr> args) {
  return Finish({.kind = kind, .type = Type::Boolean(), .args = std::move(args)});
}

ExprPtr MakeConnective(ExprKind kind, const std::vector<ExprPtr>& terms) {
  if (terms.empty()) return MakeBoolean(kind == ExprKind::kAnd);
  if (terms.size() == 1) return terms.front();
  std::vector<ExprPtr> flat;
  for (const ExprPtr& term : terms) {
    if (term->kind == kind) {
      flat.insert(flat.end(), term->args.begin(), term->args.end());
    } else {
      flat.push_back(term);
    }
  }
  return MakePredicate(kind, std::move(flat));
}

bool CallsAny(const Expr& expr, bool ScalarFunction::* property) {
  if (expr.function != nullptr && expr.function->*property) return true;
  return std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return CallsAny(*arg, property); });
}

}  // namespace

ExprPtr MakeColumn(const Column& column) {
  return Finish({.kind = ExprKind::kColumn, .type = column.type, .column = column.id});
}

ExprPtr MakeConstant(Value value, const Type& type) {
  return Finish({.type = type, .value = std::move(value)});
}
ExprPtr MakeNull(const Type& type) { return MakeConstant({}, type); }
ExprPtr MakeBoolean(bool value) { return MakeConstant(Value::Boolean(value), Type::Boolean()); }
ExprPtr MakeInteger(Int128 value, const Type& type) { return MakeConstant(Value::Integer(value), type); }

ExprPtr MakeText(std::string text) {
  const auto characters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  return MakeConstant(Value::String(std::move(text)), Type::Text(std::max<uint32_t>(characters, 1)));
}

ExprPtr MakeCall(const ScalarFunction& function, std::vector<ExprPtr> args, const Type& type) {
  return Finish({.kind = ExprKind::kCall, .type = type, .function = &function, .args = std::move(args)});
}

ExprPtr MakeCompare(CompareOp op, ExprPtr left, ExprPtr right) {
  return Finish({.kind = ExprKind::kCompare,
                 .op = op,
                 .type = Type::Boolean(),
                 .args = {std::move(left), std::move(right)}});
}

ExprPtr MakeAnd(const std::vector<ExprPtr>& terms) { return MakeConnective(ExprKind::kAnd, terms); }
ExprPtr MakeOr(const std::vector<ExprPtr>& terms) { return MakeConnective(ExprKind::kOr, terms); }
ExprPtr MakeNot(ExprPtr operand) { return MakePredicate(ExprKind::kNot, {std::move(operand)}); }
ExprPtr MakeIsNull(ExprPtr operand) { return MakePredicate(ExprKind::kIsNull, {std::move(operand)}); }

ExprPtr MakeCase(std::vector<ExprPtr> args, const Type& type) {
  FIRN_CHECK(args.size() % 2 == 1);
  return Finish({.kind = ExprKind::kCase, .type = type, .args = std::move(args)});
}

ExprPtr MakeCoalesce(std::vector<ExprPtr> args, const Type& type) {
  return Finish({.kind = ExprKind::kCoalesce, .type = type, .args = std::move(args)});
}

ExprPtr MakeIn(ExprPtr operand, std::vector<Value> list) {
  std::ranges::sort(list, [](const Value& a, const Value& b) { return a.Compare(b) < 0; });
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return Finish({.kind = ExprKind::kIn,
                 .type = Type::Boolean(),
                 .args = {std::move(operand)},
                 .list = std::make_shared<const std::vector<Value>>(std::move(list))});
}

ExprPtr WithArgs(const Expr& expr, std::vector<ExprPtr> args) {
  if (expr.kind == ExprKind::kAnd || expr.kind == ExprKind::kOr) return MakeConnective(expr.kind, args);
  return Finish(
      {expr.kind, expr.op, expr.type, expr.column, expr.function, std::move(args), expr.value, expr.list});
}

CompareOp Flipped(CompareOp op) {
  switch (op) {
    case CompareOp::kLess:
      return CompareOp::kGreater;
    case CompareOp::kLessEqual:
      return CompareOp::kGreaterEqual;
    case CompareOp::kGreater:
      return CompareOp::kLess;
    case CompareOp::kGreaterEqual:
      return CompareOp::kLessEqual;
    default:
      return op;
  }
}

CompareOp Negated(CompareOp op) {
  switch (op) {
    case CompareOp::kEqual:
      return CompareOp::kNotEqual;
    case CompareOp::kNotEqual:
      return CompareOp::kEqual;
    case CompareOp::kLess:
      return CompareOp::kGreaterEqual;
    case CompareOp::kLessEqual:
      return CompareOp::kGreater;
    case CompareOp::kGreater:
      return CompareOp::kLessEqual;
    case CompareOp::kGreaterEqual:
      return CompareOp::kLess;
    case CompareOp::kSame:
      return CompareOp::kDistinct;
    case CompareOp::kDistinct:
      return CompareOp::kSame;
  }
  FIRN_UNREACHABLE();
}

bool SameExpr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return a.hash == b.hash && a.kind == b.kind && a.op == b.op && a.type == b.type && a.column == b.column &&
         a.function == b.function && a.value == b.value && (a.list == b.list || *a.list == *b.list) &&
         std::ranges::equal(a.args, b.args,
                            [](const ExprPtr& x, const ExprPtr& y) { return SameExpr(*x, *y); });
}

bool IsVolatile(const Expr& expr) { return CallsAny(expr, &ScalarFunction::is_volatile); }
bool CanFail(const Expr& expr) { return CallsAny(expr, &ScalarFunction::can_fail); }

void ForEachColumn(const Expr& expr, FunctionRef<void(const Expr&)> visit) {
  if (expr.is_column()) visit(expr);
  for (const ExprPtr& arg : expr.args) ForEachColumn(*arg, visit);
}

ExprPtr Substitute(const ExprPtr& expr, FunctionRef<ExprPtr(const ExprPtr&)> replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  std::vector<ExprPtr> args;
  args.reserve(expr->args.size());
  for (const ExprPtr& arg : expr->args) args.push_back(Substitute(arg, replace));
  return args == expr->args ? expr : WithArgs(*expr, std::move(args));
}

std::vector<ExprPtr> Conjuncts(const ExprPtr& expr) {
  if (!expr || (expr->is_constant() && expr->value.boolean())) return {};
  return expr->kind == ExprKind::kAnd ? expr->args : std::vector{expr};
}

void Save(Writer& writer, const ExprPtr& expr) {
  writer(expr != nullptr);
  if (!expr) return;
  writer(expr->kind, expr->op, expr->type, expr->column, expr->args, expr->value);
  if (expr->kind == ExprKind::kCall) writer(expr->function->name);
  if (expr->kind == ExprKind::kIn) writer(*expr->list);
}

void Load(Reader& reader, ExprPtr& expr) {
  bool present = false;
  reader(present);
  expr = nullptr;
  if (!present) return;
  Expr loaded;
  reader(loaded.kind, loaded.op, loaded.type, loaded.column, loaded.args, loaded.value);
  if (loaded.kind == ExprKind::kCall) {
    std::string name;
    reader(name);
    loaded.function = FindImplementation(name);
    if (loaded.function == nullptr)
      throw Error(errors::kInternal, "internal error: no function is named " + name);
  }
  if (loaded.kind == ExprKind::kIn) {
    std::vector<Value> list;
    reader(list);
    loaded.list = std::make_shared<const std::vector<Value>>(std::move(list));
  }
  expr = Finish(std::move(loaded));
}

}  // namespace firn
