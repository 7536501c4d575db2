#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"

/// How files in a stage are read and copied into tables. All of it is stored in the catalog or travels in
/// plans: never renumber an enum, and add members at the end. Defaults are Snowflake's.
namespace firn {

enum class FileType : uint8_t { kCsv, kParquet, kJson };

/// kAuto goes by a file's first bytes, never by its name. kSnappy is only for within Parquet files.
enum class FileCompression : uint8_t {
  kAuto,
  kNone,
  kGzip,
  kBzip2,
  kZstd,
  kBrotli,
  kDeflate,
  kRawDeflate,
  kSnappy
};

/// The options of CREATE FILE FORMAT. An empty delimiter, enclosure or escape means NONE.
struct FileFormat {
  FileType type = FileType::kCsv;
  FileCompression compression = FileCompression::kAuto;
  bool trim_space = false;
  bool replace_invalid_characters = false;
  /// Unset, it is \N for CSV and nothing for the others.
  std::optional<std::vector<std::string>> null_if;

  // CSV.
  std::string record_delimiter = "\n";  ///< "\n" accepts CRLF too.
  std::string field_delimiter = ",";
  std::string enclosure;  ///< FIELD_OPTIONALLY_ENCLOSED_BY
  std::string escape;
  std::string escape_unenclosed = "\\";
  uint64_t skip_header = 0;
  bool parse_header = false;
  bool skip_blank_lines = false;
  bool skip_byte_order_mark = true;
  bool multi_line = true;
  bool empty_field_as_null = true;
  bool error_on_column_count_mismatch = true;
  std::string date_format = "AUTO";
  std::string time_format = "AUTO";
  std::string timestamp_format = "AUTO";
  std::string binary_format = "HEX";
  std::string encoding = "UTF8";

  // Parquet.
  bool binary_as_text = true;
  bool use_logical_type = false;
  bool use_vectorized_scanner = false;

  // JSON, which also has `multi_line`, `skip_byte_order_mark` and the four formats of values.
  bool strip_outer_array = false;
  bool strip_null_values = false;
  bool allow_duplicate = false;

  std::string file_extension;  ///< For unloading; empty for the type's own.

  FIRN_FIELDS(type, compression, trim_space, replace_invalid_characters, null_if, record_delimiter,
              field_delimiter, enclosure, escape, escape_unenclosed, skip_header, parse_header,
              skip_blank_lines, skip_byte_order_mark, multi_line, empty_field_as_null,
              error_on_column_count_mismatch, date_format, time_format, timestamp_format, binary_format,
              encoding, binary_as_text, use_logical_type, use_vectorized_scanner, strip_outer_array,
              strip_null_values, allow_duplicate, file_extension)
};

enum class OnError : uint8_t {
  kAbortStatement,
  kContinue,         ///< Leaves out the bad rows.
  kSkipFile,         ///< Leaves out a file with `error_limit` bad rows or more.
  kSkipFilePercent,  ///< Leaves out a file in which more than `error_limit` percent of the rows are bad.
};

enum class MatchByColumnName : uint8_t { kNone, kCaseSensitive, kCaseInsensitive };

/// The options of COPY INTO a table, which a stage can also hold as defaults.
struct CopyOptions {
  OnError on_error = OnError::kAbortStatement;
  uint64_t error_limit = 1;
  MatchByColumnName match_by_column_name = MatchByColumnName::kNone;
  bool truncate_columns = false;
  bool purge = false;
  bool force = false;
  bool return_failed_only = false;
  std::optional<uint64_t> size_limit;
  FIRN_FIELDS(on_error, error_limit, match_by_column_name, truncate_columns, purge, force, return_failed_only,
              size_limit)
};

/// A file in a stage, as it was when listed.
struct StagedFile {
  std::string key;   ///< In the object store.
  std::string path;  ///< Within its stage.
  uint64_t bytes = 0;
  int64_t modified = 0;  ///< Nanoseconds since 1970.
  std::string md5;       ///< Of the stored bytes, in hex; in an external stage, the object's ETag.
  std::string digest;    ///< What the uploading driver said its SHA-256 was, to hand back to drivers.
  FIRN_FIELDS(key, path, bytes, modified, md5, digest)
};

}  // namespace firn
