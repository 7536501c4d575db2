#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/fields.h"

namespace firn {

/// A window function that finds the matches of a pattern in each partition. Its arguments are a serialised
/// PatternProgram, then each symbol's condition. It gives a row an ARRAY with an element for each match that
/// the row is part of, or that is empty and starts at it. That is an array with a number for each MatchField.
inline constexpr std::string_view kMatchFunction = "MATCH_PATTERN";

enum class MatchField : uint8_t {
  kMatchNumber,  ///< From 1 in each partition.
  kSymbol,       ///< Its index; -1 in an empty match.
  kPosition,     ///< From 1 in each match.
  kRowsLeft,     ///< How many rows of the match follow.
  kIsExcluded,
};

struct PatternStep {
  enum class Kind : uint8_t {
    kRow,          ///< Takes a row for which the condition of symbol `first` holds.
    kExcludedRow,  ///< Likewise, within `{- -}`.
    kBranch,       ///< Goes on at step `first`, or if that fails at `second`.
    kJump,         ///< Goes on at step `first`.
    kAtStart,
    kAtEnd,
  };

  Kind kind = Kind::kRow;
  uint32_t first = 0;
  uint32_t second = 0;
  FIRN_FIELDS(kind, first, second)
};

struct PatternProgram {
  /// Where the search goes on after a match.
  enum class Skip : uint8_t { kPastLastRow, kToNextRow, kToFirst, kToLast };

  std::vector<PatternStep> steps;  ///< To run past the last is to match.
  Skip skip = Skip::kPastLastRow;
  uint32_t skip_symbol = 0;
  FIRN_FIELDS(steps, skip, skip_symbol)
};

}  // namespace firn
