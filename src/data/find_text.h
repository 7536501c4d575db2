#pragma once

#include <cstddef>
#include <string_view>

namespace firn {

/// As `haystack.find(needle, from)`, but sixteen places at a time. Reads nothing outside the two.
size_t FindText(std::string_view haystack, std::string_view needle, size_t from = 0);

}  // namespace firn
