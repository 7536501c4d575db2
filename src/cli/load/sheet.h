#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "data/file_format.h"
#include "storage/object_store.h"

namespace firn {

/// What the user says of a text file. The rest is detected.
struct SheetHints {
  std::string encoding;
  std::string separator;
  uint64_t skip = 0;  ///< Lines above the table.
  std::optional<bool> header;
};

/// The table in a delimited text file, without the titles, blank rows and totals that people put around it.
/// Errors name the line and the flag that would help.
class Sheet {
 public:
  using Record = std::vector<std::string>;

  /// Reads the start of the file. `store` and `file` must outlive this.
  Sheet(ObjectStore& store, const StagedFile& file, const SheetHints& hints);

  /// As written; all empty if there is no header.
  const Record& header() const { return header_; }
  const std::string& separator() const { return format_.field_delimiter; }
  /// What was assumed, and what the last ForEachRow left out.
  std::vector<std::string> Notes() const;

  /// Each row has as many fields as the header, all valid UTF-8.
  void ForEachRow(FunctionRef<void(const Record& row, uint64_t line)> visit);

 private:
  struct Line {
    uint64_t number;
    Record fields;
  };

  void DetectEncoding(const std::string& hint);
  void DetectSeparator(const SheetHints& hints);
  /// The first records that are not blank, after line `skip`.
  std::vector<Line> Sample(uint64_t skip) const;
  void FindHeader(const std::vector<Line>& sample, const SheetHints& hints);
  void Fit(Line& line) const;

  ObjectStore& store_;
  const StagedFile& file_;
  FileFormat format_;
  Record header_;
  uint64_t first_line_ = 1;  // No row starts before it.
  std::vector<std::string> notes_;
  std::optional<uint64_t> totals_line_;
};

}  // namespace firn
