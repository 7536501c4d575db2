#pragma once

#include <string_view>
#include <vector>

namespace firn {

/// The statements of a chain `a ->> b ->> c`, as views of `text`. Any other text is its own only link.
std::vector<std::string_view> SplitFlow(std::string_view text);

}  // namespace firn
