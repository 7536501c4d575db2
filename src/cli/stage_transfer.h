#pragma once

#include "base/function_ref.h"
#include "cli/driver_client.h"

namespace firn {

/// Moves the files of a PUT or GET, and gives the statement's result: a row for each file. A relative path
/// starts at the working folder. `proceed` is called between pieces of a file; false cancels the rest.
Reply TransferFiles(const TransferOrder& order, HttpClient& http, FunctionRef<bool()> proceed);

}  // namespace firn
