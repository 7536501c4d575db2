#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/queries.h"

namespace firn::ast {

/// A regular expression over rows.
struct RowPattern {
  enum class Kind : uint8_t {
    kSymbol,
    kStart,  ///< `^`
    kEnd,    ///< `$`
    kSequence,
    kAlternatives,
    kPermutation,
    kExclusion,  ///< `{- part -}`
    kRepetition,
  };

  Kind kind = Kind::kSequence;
  Identifier symbol;
  std::vector<RowPattern> parts;
  // For kRepetition.
  uint32_t least = 0;
  std::optional<uint32_t> most;
  bool reluctant = false;
};

struct MatchRecognize : NodeOf<Table, TableKind::kMatchRecognize> {
  enum class Rows : uint8_t { kOne, kAll, kAllOmittingEmpty, kAllWithUnmatched };
  enum class Skip : uint8_t { kPastLastRow, kToNextRow, kToFirst, kToLast };
  struct Definition {
    Identifier symbol;
    ExprPtr condition;
  };

  TablePtr input;
  ExprList partition_by;
  std::vector<OrderItem> order_by;
  std::vector<AliasedExpr> measures;
  Rows rows = Rows::kOne;
  Skip skip = Skip::kPastLastRow;
  Identifier skip_symbol;
  RowPattern pattern;
  std::vector<Definition> definitions;
};

}  // namespace firn::ast
