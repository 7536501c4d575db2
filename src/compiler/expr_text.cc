#include "compiler/expr_text.h"

#include <array>
#include <cctype>
#include <span>
#include <string_view>

#include "data/value_text.h"
#include "expr/scalar_function.h"

namespace firn {
namespace {

constexpr size_t kMaxListItems = 10;
constexpr size_t kMaxLength = 2000;

class ExprPrinter {
 public:
  explicit ExprPrinter(FunctionRef<std::string(ColumnId)> column_name) : column_name_(column_name) {}

  void Print(const Expr& expr) {
    static constexpr std::array<std::string_view, 8> kOperators = {
        " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT DISTINCT FROM ", " IS DISTINCT FROM "};
    if (text_.size() > kMaxLength) {
      if (!text_.ends_with("...")) text_ += "...";
      return;
    }
    switch (expr.kind) {
      case ExprKind::kColumn:
        text_ += column_name_(expr.column);
        return;
      case ExprKind::kConstant:
        return PrintValue(expr.value, expr.type);
      case ExprKind::kCall:
        if (expr.args.size() == 2 && std::isalpha(expr.function->name.front()) == 0) {
          return PrintCall("", expr.args, " " + expr.function->name + " ");
        }
        return PrintCall(expr.function->name, expr.args, ", ");
      case ExprKind::kCompare:
        return PrintCall("", expr.args, kOperators[static_cast<size_t>(expr.op)]);
      case ExprKind::kAnd:
        return PrintCall("", expr.args, " AND ");
      case ExprKind::kOr:
        return PrintCall("", expr.args, " OR ");
      case ExprKind::kNot:
        text_ += "NOT ";
        return Print(*expr.args[0]);
      case ExprKind::kIsNull:
        Print(*expr.args[0]);
        text_ += " IS NULL";
        return;
      case ExprKind::kCase:
        return PrintCall("case", expr.args, ", ");
      case ExprKind::kCoalesce:
        return PrintCall("coalesce", expr.args, ", ");
      case ExprKind::kIn:
        return PrintIn(expr);
    }
  }

  std::string Take() { return std::move(text_); }

 private:
  void PrintValue(const Value& value, const Type& type) {
    const bool quoted = !value.is_null() && !type.is_numeric() && type.id != TypeId::kBoolean;
    text_ += quoted ? "'" + FormatValue(value, type) + "'" : FormatValue(value, type);
  }

  void PrintCall(std::string_view name, std::span<const ExprPtr> args, std::string_view separator) {
    text_ += name;
    text_ += '(';
    for (size_t i = 0; i < args.size() && !text_.ends_with("..."); ++i) {
      if (i > 0) text_ += separator;
      Print(*args[i]);
    }
    text_ += ')';
  }

  void PrintIn(const Expr& expr) {
    Print(*expr.args[0]);
    text_ += " IN (";
    for (size_t i = 0; i < expr.list->size() && i < kMaxListItems; ++i) {
      if (i > 0) text_ += ", ";
      PrintValue((*expr.list)[i], expr.args[0]->type);
    }
    text_ += expr.list->size() > kMaxListItems ? ", ...)" : ")";
  }

  FunctionRef<std::string(ColumnId)> column_name_;
  std::string text_;
};

}  // namespace

std::string ExprText(const Expr& expr, FunctionRef<std::string(ColumnId)> column_name) {
  ExprPrinter printer(column_name);
  printer.Print(expr);
  return printer.Take();
}

}  // namespace firn
