#include "services/loading/copy_options.h"

#include <fmt/format.h>

#include "base/ascii.h"

namespace firn {
namespace {

constexpr std::string_view kOnErrors[] = {"ABORT_STATEMENT", "CONTINUE", "SKIP_FILE"};
constexpr std::string_view kMatches[] = {"NONE", "CASE_SENSITIVE", "CASE_INSENSITIVE"};

void SetOnError(const ast::Option& option, CopyOptions& copy) {
  constexpr std::string_view kWithLimit = "SKIP_FILE_";
  if (!AsciiUpper(options::Text(option)).starts_with(kWithLimit)) {
    copy.on_error = static_cast<OnError>(options::Choice(option, kOnErrors));
    copy.error_limit = 1;
    return;
  }
  const bool percent = option.text.ends_with('%');
  ast::Option limit = option;
  limit.text =
      option.text.substr(kWithLimit.size(), option.text.size() - kWithLimit.size() - (percent ? 1 : 0));
  copy.on_error = percent ? OnError::kSkipFilePercent : OnError::kSkipFile;
  copy.error_limit = options::Count(limit);
  if (percent ? copy.error_limit > 100 : copy.error_limit == 0) throw options::InvalidValue(option);
}

std::string ShowOnError(const CopyOptions& copy) {
  if (copy.on_error == OnError::kSkipFilePercent) return fmt::format("SKIP_FILE_{}%", copy.error_limit);
  if (copy.error_limit != 1) return fmt::format("SKIP_FILE_{}", copy.error_limit);
  return std::string(kOnErrors[static_cast<size_t>(copy.on_error)]);
}

}  // namespace

void SetCopyOption(const ast::Option& option, CopyOptions& copy) {
  if (option.name == "ON_ERROR") {
    SetOnError(option, copy);
  } else if (option.name == "MATCH_BY_COLUMN_NAME") {
    copy.match_by_column_name = static_cast<MatchByColumnName>(options::Choice(option, kMatches));
  } else if (option.name == "TRUNCATECOLUMNS") {
    copy.truncate_columns = options::Boolean(option);
  } else if (option.name == "ENFORCE_LENGTH") {
    copy.truncate_columns = !options::Boolean(option);
  } else if (option.name == "PURGE") {
    copy.purge = options::Boolean(option);
  } else if (option.name == "FORCE") {
    copy.force = options::Boolean(option);
  } else if (option.name == "RETURN_FAILED_ONLY") {
    copy.return_failed_only = options::Boolean(option);
  } else if (option.name == "SIZE_LIMIT") {
    const bool none = EqualsIgnoringCase(option.text, "NULL");
    copy.size_limit = none ? std::nullopt : std::optional(options::Count(option));
  } else if (option.name == "LOAD_UNCERTAIN_FILES") {
    options::Boolean(option);  // Load history never expires, so no file is uncertain.
  } else {
    throw options::Unknown(option, {"LOAD_MODE", "FILE_PROCESSOR", "CLUSTER_AT_INGEST_TIME", "ENCRYPTION",
                                    "STORAGE_INTEGRATION"});
  }
}

std::vector<options::Property> CopyProperties(const CopyOptions& copy) {
  return {{"ON_ERROR", "String", ShowOnError(copy)},
          {"SIZE_LIMIT", "Long", copy.size_limit ? fmt::to_string(*copy.size_limit) : ""},
          {"PURGE", "Boolean", fmt::to_string(copy.purge)},
          {"RETURN_FAILED_ONLY", "Boolean", fmt::to_string(copy.return_failed_only)},
          {"ENFORCE_LENGTH", "Boolean", fmt::to_string(!copy.truncate_columns)},
          {"TRUNCATECOLUMNS", "Boolean", fmt::to_string(copy.truncate_columns)},
          {"FORCE", "Boolean", fmt::to_string(copy.force)}};
}

uint64_t ErrorLimit(const CopyOptions& copy, uint64_t rows) {
  if (copy.on_error == OnError::kContinue) return rows;
  if (copy.on_error == OnError::kSkipFilePercent) return (rows * copy.error_limit / 100) + 1;
  return copy.error_limit;
}

bool FailsFile(const CopyOptions& copy, const FileLoadReport& report) {
  if (!report.first_fault) return false;
  return report.first_fault->row == 0 ||
         report.errors >= std::min(ErrorLimit(copy, report.rows_parsed), report.rows_parsed);
}

}  // namespace firn
