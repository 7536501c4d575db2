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
  kPosition,      ///< `$n`. NULL where a CSV record is shorter; of other files, the whole row.
  kName,          ///< A Parquet column, JSON member, or CSV field under PARSE_HEADER; NULL if absent.
  kFileName,      ///< METADATA$FILENAME
  kRowNumber,     ///< METADATA$FILE_ROW_NUMBER
  kContentKey,    ///< METADATA$FILE_CONTENT_KEY
  kLastModified,  ///< METADATA$FILE_LAST_MODIFIED
  kScanTime,      ///< METADATA$START_SCAN_TIME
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
  int64_t start_time = 0;     ///< UTC nanoseconds.
  std::string path_prefix;    ///< What METADATA$FILENAME has before a file's path.
  bool lists_faults = false;  ///< Reports describe every bad row, and not just the first.
  FIRN_FIELDS(format, options, fields, record_width, start_time, path_prefix, lists_faults)
};

}  // namespace firn
