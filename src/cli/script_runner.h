#pragma once

#include <string_view>

#include "cli/driver_client.h"
#include "cli/result_printer.h"

namespace firn {

/// Runs statements for a person or a script. Results go to standard output, and all else to standard error.
class ScriptRunner {
 public:
  /// With `timed`, each result is followed by its row count and time.
  ScriptRunner(DriverClient& client, OutputFormat format, bool timed)
      : client_(client), format_(format), timed_(timed) {}

  /// Stops at the first statement that fails or is interrupted, shows why, and returns false.
  /// `file` names the script in errors, and may be empty.
  bool Run(std::string_view script, std::string_view file = {});

 private:
  void RunStatement(std::string_view statement);
  Reply Execute(std::string_view statement);

  DriverClient& client_;
  OutputFormat format_;
  bool timed_;
};

}  // namespace firn
