#pragma once

#include <string>
#include <string_view>

#include "protocol/http.h"

/// The user's own files, which may be pipes or devices. A fault is errors::kIo, and names the file.
namespace firn {

BodyReader OpenLocalFile(const std::string& path);
BodyReader OpenStandardInput();

/// Writes to standard output, and flushes.
void WriteOutput(std::string_view text);

}  // namespace firn
