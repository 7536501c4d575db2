#include "cli/line_editor.h"

#include <histedit.h>
#include <langinfo.h>

#include <clocale>
#include <cstdlib>

#include "base/ascii.h"
#include "base/error.h"

namespace firn {
namespace {

constexpr int kHistoryEntries = 1000;

/// Statements are UTF-8 whatever the locale, and libedit drops what its locale cannot read.
void UseUtf8Locale() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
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
