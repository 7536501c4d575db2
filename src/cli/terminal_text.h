#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace firn {

/// `text` on one line, and harmless to a terminal: control characters become escapes such as `\n` and `\x1b`.
/// Takes any bytes.
std::string Printable(std::string_view text);

/// The columns that printable text takes: two for a wide character, none for a combining one.
size_t DisplayWidth(std::string_view printable);

}  // namespace firn
