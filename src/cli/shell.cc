#include "cli/shell.h"

#include <algorithm>
#include <cstdio>

#include "base/ascii.h"
#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "cli/script_runner.h"
#include "cli/terminal_text.h"
#include "sql/splitter.h"

namespace firn {
namespace {

constexpr const char* kHelp = "End a statement with a semicolon. Ctrl-C cancels; Ctrl-D or exit leaves.\n";

std::string Prompt(const DriverClient& client, bool continued) {
  std::string place = client.database().empty() ? "firn" : Printable(client.database());
  if (!client.schema().empty()) place += '.' + Printable(client.schema());
  if (continued) place = std::string(std::max<size_t>(DisplayWidth(place), 1) - 1, ' ') + '-';
  return place + "> ";
}

/// The line in lower case, without the marks that other shells put around their commands.
std::string AsCommand(std::string_view line) {
  line = TrimSpace(line);
  if (line.find_first_of("!.\\") == 0) line.remove_prefix(1);
  if (line.ends_with(';')) line.remove_suffix(1);
  return AsciiLower(line);
}

}  // namespace

void RunShell(DriverClient& client, OutputFormat format) {
  LineEditor editor;
  ScriptRunner runner(client, format, /*timed=*/true);
  std::fputs(kHelp, stderr);
  std::string script;
  while (true) {
    ClearInterrupt();
    const std::optional<std::string> line = editor.Read(Prompt(client, !script.empty()));
    if (!line) {
      std::fputs("\n", stderr);
      if (!Interrupted()) return;
      script.clear();
      continue;
    }
    const std::string command = script.empty() ? AsCommand(*line) : "";
    if (command == "exit" || command == "quit" || command == "q") return;
    if (command == "help") {
      std::fputs(kHelp, stderr);
      continue;
    }
    script += *line;
    if (TrimSpace(script).empty()) script.clear();
    if (!EndsStatement(script)) continue;
    editor.Remember(std::string(TrimSpace(script)));
    runner.Run(script);
    script.clear();
  }
}

}  // namespace firn
