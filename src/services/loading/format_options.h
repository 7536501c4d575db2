#pragma once

#include <string_view>
#include <vector>

#include "data/file_format.h"
#include "services/loading/option_values.h"
#include "sql/node.h"

namespace firn {

/// `format` with the options of CREATE FILE FORMAT applied, passing over the one named `other`. Refuses
/// options that are unknown, of another file type, or at odds with each other.
FileFormat WithFormatOptions(FileFormat format, const ast::Options& given, std::string_view other);

std::string_view FileTypeName(FileType type);

/// TYPE, then every option that the type has.
std::vector<options::Property> FormatProperties(const FileFormat& format);

}  // namespace firn
