#pragma once

#include <string>
#include <string_view>

/// Case by Unicode's rules, for valid UTF-8. Each replaces the contents of `out`.
namespace firn {

void ToUpper(std::string_view text, std::string& out);
void ToLower(std::string_view text, std::string& out);

}  // namespace firn
