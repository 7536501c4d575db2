#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/fields.h"

namespace firn {

/// What a statement's expressions may know of their session. It travels with the plan.
struct Settings {
  /// CURRENT_TIMESTAMP, in UTC nanoseconds: one value for the whole statement.
  int64_t statement_time = 0;
  /// Session parameters by upper-case name, as text; booleans are "true" and "false".
  std::map<std::string, std::string, std::less<>> parameters;
  FIRN_FIELDS(statement_time, parameters)
  /// The rank of the worker that evaluates, which each sets in its own copy.
  uint32_t worker = 0;

  std::string_view Get(std::string_view name, std::string_view otherwise) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? otherwise : std::string_view(found->second);
  }
};

}  // namespace firn
