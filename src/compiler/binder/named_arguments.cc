#include "compiler/binder/named_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error_codes.h"

namespace firn::binder {
namespace {

struct ParameterNames {
  std::string_view function;
  std::array<std::string_view, 3> names;
};

constexpr ParameterNames kParameterNames[] = {{"CHECK_XML", {"STR", "DISABLE_AUTO_CONVERT"}},
                                              {"PARSE_XML", {"STR", "DISABLE_AUTO_CONVERT"}},
                                              {"ROUND", {"EXPR", "SCALE", "ROUNDING_MODE"}}};

}  // namespace

std::vector<ExprPtr> BindNamedArguments(const ast::Call& call, ExpressionBinder& binder) {
  const std::string& function = call.name.last();
  const ParameterNames* known = std::ranges::find(kParameterNames, function, &ParameterNames::function);
  if (known == std::end(kParameterNames)) throw NotImplemented("named arguments of " + function);
  std::vector<ExprPtr> args(call.args.size() + call.named_args.size());
  for (size_t i = 0; i < call.args.size(); ++i) args[i] = binder.Bind(*call.args[i]);
  for (const auto& [name, value] : call.named_args) {
    const size_t place = std::ranges::find(known->names, name.text) - known->names.begin();
    // One whose place lies past the end leaves a gap before it.
    if (place >= std::min(args.size(), known->names.size()) || args[place]) {
      throw Error(errors::kInvalidParameter,
                  fmt::format("invalid argument for function [{}]: {}", function, name.text), name.position);
    }
    args[place] = binder.Bind(*value);
  }
  return args;
}

}  // namespace firn::binder
