#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cli/driver_client.h"

namespace firn {

enum class OutputFormat : uint8_t {
  kTable,  ///< Aligned, for people.
  kCsv,    ///< With a header. NULL is an empty field, and empty text is "".
  kJson,   ///< An array with an object for each row, on one line.
};

/// Writes one result to standard output.
class ResultPrinter {
 public:
  static std::unique_ptr<ResultPrinter> Create(OutputFormat format, std::vector<ResultColumn> columns);
  virtual ~ResultPrinter() = default;

  /// Requires: cells that MakeReadable has seen.
  virtual void Add(std::vector<TextRow> rows) = 0;
  virtual void Finish() = 0;
};

}  // namespace firn
