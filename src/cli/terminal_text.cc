#include "cli/terminal_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include "data/utf8.h"

namespace firn {

std::string Printable(std::string_view text) {
  const std::string valid = RepairUtf8(text);
  std::string printable;
  for (size_t offset = 0; offset < valid.size();) {
    const char32_t code = NextCharacter(valid, offset);
    if (code == '\n') {
      printable += "\\n";
    } else if (code == '\t') {
      printable += "\\t";
    } else if (code < ' ' || (code >= 0x7F && code < 0xA0)) {
      printable += fmt::format("\\x{:02x}", static_cast<uint32_t>(code));
    } else {
      AppendCharacter(code, printable);
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view printable) {
  if (IsAscii(printable)) return printable.size();
  size_t width = 0;
  for (size_t offset = 0; offset < printable.size();) {
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(NextCharacter(printable, offset)));
  }
  return width;
}

}  // namespace firn
