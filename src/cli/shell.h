#pragma once

#include "cli/driver_client.h"
#include "cli/result_printer.h"

namespace firn {

/// Runs what a person types at the terminal, until they leave.
void RunShell(DriverClient& client, OutputFormat format);

}  // namespace firn
