#include "cli/line_editor.h"

#include <histedit.h>
#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/ascii.h"
#include "base/error.h"
#include "cli/interrupt.h"

namespace firn {
namespace {

constexpr int kHistoryEntries = 1000;

/// Statements are UTF-8 whatever the locale, and libedit drops what its locale cannot read.
void UseUtf8Locale() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
}

/// Takes the place of libedit's reader, which misses a Ctrl-C that comes just before it blocks.
/// Returns 1 with a character, 0 at the end of input, and -1 after Ctrl-C.
int ReadCharacter(EditLine* /*editor*/, wchar_t* character) {
  constexpr int kCheckMillis = 200;
  constexpr auto kIncomplete = static_cast<size_t>(-2);
  std::mbstate_t decoder{};
  while (!Interrupted()) {
    pollfd keyboard{STDIN_FILENO, POLLIN, 0};
    if (poll(&keyboard, 1, kCheckMillis) <= 0) continue;
    char byte = 0;
    if (read(STDIN_FILENO, &byte, 1) != 1) return 0;
    const size_t status = std::mbrtowc(character, &byte, 1, &decoder);
    if (status <= 1) return 1;
    if (status != kIncomplete) decoder = {};
  }
  return -1;
}

}  // namespace

struct LineEditor::State {
  EditLine* editor = nullptr;
  History* entries = nullptr;
  HistEvent event{};
  std::string history_file;
  std::string prompt;

  static char* Prompt(EditLine* editor) {
    State* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return state->prompt.data();
  }
};

LineEditor::LineEditor() : state_(std::make_unique<State>()) {
  UseUtf8Locale();
  state_->entries = history_init();
  state_->editor = el_init("firn", stdin, stderr, stderr);
  FIRN_CHECK(state_->entries != nullptr && state_->editor != nullptr);
  history(state_->entries, &state_->event, H_SETSIZE, kHistoryEntries);
  history(state_->entries, &state_->event, H_SETUNIQUE, 1);
  if (const char* home = std::getenv("HOME")) {
    state_->history_file = std::string(home) + "/.firn_history";
    history(state_->entries, &state_->event, H_LOAD, state_->history_file.c_str());
  }

  EditLine* editor = state_->editor;
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_PROMPT, &State::Prompt);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_GETCFN, &ReadCharacter);
  el_set(editor, EL_HIST, history, state_->entries);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "^I", "ed-insert", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() {
  el_end(state_->editor);
  history_end(state_->entries);
}

std::optional<std::string> LineEditor::Read(std::string prompt) {
  state_->prompt = std::move(prompt);
  // Otherwise libedit shows the prompt first, and a key that comes right after it can be lost.
  el_set(state_->editor, EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(state_->editor, &count);
  if (line == nullptr || count <= 0) return std::nullopt;
  return line;
}

void LineEditor::Remember(const std::string& entry) {
  const std::string upper = AsciiUpper(entry);
  if (upper.contains("PASSWORD") || upper.contains("CREDENTIALS")) return;
  history(state_->entries, &state_->event, H_ENTER, entry.c_str());
  if (!state_->history_file.empty())
    history(state_->entries, &state_->event, H_SAVE, state_->history_file.c_str());
}

}  // namespace firn
