#pragma once

#include <string_view>

namespace firn::fuzz {

/// Runs the target, and aborts on a find. Returns whether it took the input without an Error.
bool Check(std::string_view input);

}  // namespace firn::fuzz
