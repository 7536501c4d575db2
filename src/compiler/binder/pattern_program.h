#pragma once

#include <string>
#include <vector>

#include "plan/row_pattern.h"
#include "sql/row_patterns.h"

namespace firn::binder {

struct CompiledPattern {
  PatternProgram program;
  std::vector<std::string> symbols;  ///< In order of first use.
  bool has_exclusion = false;

  /// Throws if the pattern has no such symbol.
  uint32_t IndexOf(const ast::Identifier& symbol) const;
};

/// The PATTERN and AFTER MATCH SKIP of `match`.
CompiledPattern CompilePattern(const ast::MatchRecognize& match);

}  // namespace firn::binder
