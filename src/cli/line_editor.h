#pragma once

#include <memory>
#include <optional>
#include <string>

namespace firn {

/// Reads lines from the terminal, with editing and a history that is kept in ~/.firn_history.
class LineEditor {
 public:
  LineEditor();
  ~LineEditor();

  /// The line with its newline; none at the end of input, or after Ctrl-C (see cli/interrupt.h).
  std::optional<std::string> Read(std::string prompt);

  /// An entry that may hold a password or a key is left out.
  void Remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
