#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What each tests/fuzz/LAYER/NAME.cc defines.
namespace firn::fuzz {

/// Where a search starts. The tests run these too, so an input that once failed belongs here.
std::vector<std::string> Seeds();

/// Takes any bytes. May throw an Error, as the product refuses bad input; an internal error, such as a failed
/// FIRN_CHECK, or any other exception is a find.
void Run(std::string_view input);

}  // namespace firn::fuzz
