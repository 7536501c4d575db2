#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace firn {

/// A built-in function, as SHOW FUNCTIONS lists it.
struct Builtin {
  enum class Kind : uint8_t { kScalar, kAggregate, kWindow, kTable };

  std::string_view name;
  size_t min_args = 0;
  size_t max_args = 0;  ///< SIZE_MAX for any number.
  Kind kind = Kind::kScalar;
  std::string_view family;
};

/// Every one, in order of name.
std::vector<Builtin> ListBuiltins();

namespace binder {

/// Those that are only ever window functions. In binder/window_calls.cc.
std::vector<Builtin> ListWindowFunctions();

}  // namespace binder
}  // namespace firn
