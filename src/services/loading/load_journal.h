#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/uuid.h"
#include "catalog/object.h"
#include "data/file_reports.h"
#include "data/file_request.h"

/// What each committed COPY of the last 14 days did, for COPY_HISTORY and VALIDATE. It is written after the
/// commit; that a file loads once rests on catalog/load_history.h instead. Add members at the end.
namespace firn {

class Account;

struct JournalFile {
  StagedFile file;
  FileLoadReport report;
  bool failed = false;
  uint64_t error_limit = 0;
  FIRN_FIELDS(file, report, failed, error_limit)

  uint64_t rows_loaded() const { return failed ? 0 : report.rows_parsed - report.errors; }
  const char* status() const {
    if (failed) return "LOAD_FAILED";
    return errors() == 0 ? "LOADED" : "PARTIALLY_LOADED";
  }
  /// A file that cannot be read at all counts as one.
  uint64_t errors() const { return report.errors == 0 && report.first_fault ? 1 : report.errors; }
};

struct LoadJob {
  Uuid query;
  SessionId session = 0;
  int64_t time = 0;
  ObjectId table = 0;
  ObjectId stage = 0;  ///< 0 for a URL.
  std::string location;
  std::vector<std::string> pipe;  ///< Its name in full, if a pipe made the load.
  bool transformed = false;
  FileRequest request;  ///< Only if a file had an error.
  std::vector<JournalFile> files;
  FIRN_FIELDS(query, session, time, table, stage, location, pipe, transformed, request, files)
};

// For showing a LoadFault, in which these stand for what is not known.
inline Value CountOrNull(uint64_t count) { return count == 0 ? Value() : Value::Integer(count); }
inline Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value::String(text); }

/// Stamps `job` with the time, and forgets those that are too old.
void AddToJournal(Account& account, LoadJob job);

/// The jobs between two times, inclusive, newest first. `table` may be 0 for all.
std::vector<LoadJob> ReadJournal(Account& account, ObjectId table, int64_t from = 0, int64_t to = INT64_MAX);

}  // namespace firn
