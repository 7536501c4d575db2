#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"

/// What workers say of the staged files that they read and write. The load journal stores these: add members
/// at the end.
namespace firn {

/// A row or a file that could not be read.
struct LoadFault {
  int32_t code = 0;
  std::string sql_state;
  std::string message;
  uint64_t line = 0;       ///< From 1; for Parquet the row. 0 if the file as a whole is at fault.
  uint64_t character = 0;  ///< From 1, within the line; 0 if unknown.
  std::string column;      ///< As in `"T"["A":1]`; empty if no one column is at fault.
  uint64_t row = 0;        ///< From 1, not counting headers.
  std::string hint;        ///< The option that may help.
  // Only under FileRequest::lists_faults.
  uint64_t row_start_line = 0;
  uint64_t byte_offset = 0;  ///< In the file's text, as UTF-8.
  std::string record;
  FIRN_FIELDS(code, sql_state, message, line, character, column, row, hint, row_start_line, byte_offset,
              record)
};

/// What became of one file of a COPY.
struct FileLoadReport {
  uint32_t file = 0;  ///< Its index among the scan's files.
  uint64_t rows_parsed = 0;
  uint64_t errors = 0;  ///< The parsed rows that were left out.
  std::optional<LoadFault> first_fault;
  std::vector<LoadFault> faults;  ///< Only under FileRequest::lists_faults.
  FIRN_FIELDS(file, rows_parsed, errors, first_fault, faults)
};

/// A file that COPY INTO a stage wrote.
struct UnloadedFile {
  std::string key;   ///< In the object store.
  std::string path;  ///< Within its stage.
  uint64_t rows = 0;
  uint64_t plain_bytes = 0;  ///< Before compression.
  uint64_t bytes = 0;
  std::string md5;
  FIRN_FIELDS(key, path, rows, plain_bytes, bytes, md5)
};

}  // namespace firn
