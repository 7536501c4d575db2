#pragma once

#include <vector>

#include "data/file_format.h"
#include "data/file_reports.h"
#include "services/loading/option_values.h"
#include "sql/node.h"

namespace firn {

/// Applies one of the copy options, such as ON_ERROR. Refuses any other.
void SetCopyOption(const ast::Option& option, CopyOptions& copy);

std::vector<options::Property> CopyProperties(const CopyOptions& copy);

/// How many bad rows fail a file that has `rows`: the result's `error_limit`.
uint64_t ErrorLimit(const CopyOptions& copy, uint64_t rows);
/// Whether none of a file's rows may be loaded.
bool FailsFile(const CopyOptions& copy, const FileLoadReport& report);

}  // namespace firn
