#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>

#include "expr/settings.h"

namespace firn {

/// Tests set this in a plan's settings, so that a few rows cross the edges of batches.
inline constexpr const char* kBatchRowsSetting = "$BATCH_ROWS";

/// The most rows that an operator may be given at once.
inline size_t MostBatchRows(const Settings& settings) {
  const std::string_view text = settings.Get(kBatchRowsSetting, "");
  size_t rows = SIZE_MAX;
  std::from_chars(text.begin(), text.end(), rows);
  return rows;
}

}  // namespace firn
