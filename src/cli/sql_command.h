#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/driver_client.h"
#include "cli/result_printer.h"
#include "services/deployment.h"

namespace firn {

struct SqlOptions {
  std::string url;  ///< Empty to open the data folder in this process, as ADMIN.
  std::string account;
  std::string user = "ADMIN";
  std::optional<std::string> password;
  SessionOptions session;
  /// With neither of these, statements come from standard input.
  std::optional<std::string> command;
  std::optional<std::string> file;
  OutputFormat format = OutputFormat::kTable;
  /// If set, it has the session in place of any statements.
  std::function<void(DriverClient&)> work;
};

/// `firn sql`. Embedded or remote, it speaks the driver protocol, so the two cannot differ. Returns the exit
/// status.
int RunSql(const DeploymentOptions& deployment, const SqlOptions& options);

}  // namespace firn
