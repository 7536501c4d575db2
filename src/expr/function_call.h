#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "expr/expr.h"
#include "expr/settings.h"

namespace firn {

/// A call as a query wrote it, on its way to becoming an expression. The methods that take an index give that
/// argument after implicit coercion, and throw the Mismatch if there is none.
class FunctionCall {
 public:
  FunctionCall(std::string_view name, std::vector<ExprPtr> args, const Settings& settings);
  ~FunctionCall();

  std::string_view name() const { return name_; }
  const Settings& settings() const { return settings_; }
  const std::vector<ExprPtr>& args() const { return args_; }
  size_t size() const { return args_.size(); }
  const ExprPtr& arg(size_t index) const { return args_[index]; }
  const Type& type(size_t index) const { return args_[index]->type; }

  ExprPtr As(size_t index, const Type& type) const;
  /// Text of any length.
  ExprPtr Text(size_t index) const;
  /// Text or BINARY.
  ExprPtr TextOrBinary(size_t index) const;
  /// A NUMBER of scale 0.
  ExprPtr Integer(size_t index) const;
  /// A NUMBER or a FLOAT.
  ExprPtr Numeric(size_t index) const;
  /// A date, time or timestamp; text becomes TIMESTAMP_NTZ.
  ExprPtr Temporal(size_t index) const;

  /// Throw unless the argument is a constant other than NULL, and the integer is within the limits.
  std::string ConstantText(size_t index) const;
  int ConstantInteger(size_t index, int min, int max) const;

  /// "Invalid argument types for function ...".
  Error Mismatch() const;
  /// The argument's value, shown as `value`, is not one that the function takes.
  Error InvalidValue(size_t index, std::string_view value) const;

 private:
  Value Constant(size_t index, const ExprPtr& coerced) const;

  std::string_view name_;
  std::vector<ExprPtr> args_;
  const Settings& settings_;
};

/// A call of the registered implementation with this name.
ExprPtr Invoke(std::string_view implementation, std::initializer_list<ExprPtr> args, const Type& type);
ExprPtr Invoke(std::string_view implementation, std::vector<ExprPtr> args, const Type& type);

/// `expr` as a constant, if it is made of constants alone and evaluates without error; otherwise itself.
ExprPtr Folded(const ExprPtr& expr, const Settings& settings);

/// The number that `text` spells, as narrow as a literal, if it is such a constant; otherwise null.
ExprPtr SpelledNumber(const Expr& text);

}  // namespace firn
