#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fields.h"
#include "data/file_format.h"
#include "data/type.h"

namespace firn {

/// The texts that stand for NULL.
inline std::vector<std::string> NullMarkers(const FileFormat& format) {
  if (format.null_if) return *format.null_if;
  return format.type == FileType::kCsv ? std::vector<std::string>{"\\N"} : std::vector<std::string>();
}

/// Where a column read from a staged file gets its values.
enum class FieldSource : uint8_t {
  kPosition,      ///< `$n`. NULL where the record is shorter.
  kName,          ///< A Parquet column, or a CSV field under PARSE_HEADER. NULL if the file lacks it.
  kFileName,      ///< METADATA$FILENAME
  kRowNumber,     ///< METADATA$FILE_ROW_NUMBER
  kContentKey,    ///< METADATA$FILE_CONTENT_KEY
  kLastModified,  ///< METADATA$FILE_LAST_MODIFIED
};

struct FileField {
  FieldSource source = FieldSource::kPosition;
  uint32_t position = 0;  ///< From 0.
  std::string name;
  Type type;              ///< What it is converted to.
  bool not_null = false;  ///< A NULL makes its row bad.
  std::string label;      ///< For errors, as in `"T"["A":1]`.
  FIRN_FIELDS(source, position, name, type, not_null, label)
};

/// What to read from each file of a scan, and what to do about bad rows.
struct FileRequest {
  FileFormat format;
  CopyOptions options;
  std::vector<FileField> fields;
  /// How many fields a CSV record must have, subject to ERROR_ON_COLUMN_COUNT_MISMATCH; 0 for any number.
  uint32_t record_width = 0;
  FIRN_FIELDS(format, options, fields, record_width)
};

}  // namespace firn
