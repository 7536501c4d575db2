#pragma once

namespace firn {

/// Runs `firn` with these arguments and the FIRN_* variables. Returns the exit status.
int RunCommandLine(int argc, char** argv);

}  // namespace firn
