#include "compiler/binder/pattern_program.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error_codes.h"
#include "base/function_ref.h"

namespace firn::binder {
namespace {

constexpr size_t kMostPatternParts = 50'000;

class PatternCompiler {
 public:
  PatternCompiler(CompiledPattern& out, SourcePosition position)
      : out_(out), steps_(out.program.steps), position_(position) {}

  void NoteSymbols(const ast::RowPattern& pattern) {
    if (pattern.kind == Kind::kSymbol && !std::ranges::contains(out_.symbols, pattern.symbol.text)) {
      Count(out_.symbols.size() / 100);
      out_.symbols.push_back(pattern.symbol.text);
    }
    for (const ast::RowPattern& part : pattern.parts) NoteSymbols(part);
  }

  void Emit(const ast::RowPattern& pattern) {
    Count(1);
    switch (pattern.kind) {
      case Kind::kSymbol:
        return steps_.push_back(
            {is_excluded_ ? Step::kExcludedRow : Step::kRow, out_.IndexOf(pattern.symbol)});
      case Kind::kStart:
        return steps_.push_back({Step::kAtStart});
      case Kind::kEnd:
        return steps_.push_back({Step::kAtEnd});
      case Kind::kSequence:
        for (const ast::RowPattern& part : pattern.parts) Emit(part);
        return;
      case Kind::kAlternatives: {
        size_t next = 0;
        return EmitChoices([&] {
          Emit(pattern.parts[next]);
          return ++next < pattern.parts.size();
        });
      }
      case Kind::kPermutation: {
        std::vector<size_t> order(pattern.parts.size());
        std::ranges::iota(order, 0);
        return EmitChoices([&] {
          for (const size_t index : order) Emit(pattern.parts[index]);
          return std::ranges::next_permutation(order).found;
        });
      }
      case Kind::kExclusion: {
        out_.has_exclusion = true;
        const bool was_excluded = std::exchange(is_excluded_, true);
        Emit(pattern.parts[0]);
        is_excluded_ = was_excluded;
        return;
      }
      case Kind::kRepetition:
        return EmitRepetition(pattern);
    }
  }

 private:
  using Kind = ast::RowPattern::Kind;
  using Step = PatternStep::Kind;

  void Count(size_t parts) {
    parts_ += parts;
    if (parts_ <= kMostPatternParts) return;
    throw Error(errors::kLimitExceeded,
                "The pattern is too large: with repetitions and permutations written out, the limit is " +
                    std::to_string(kMostPatternParts) + " parts.",
                position_);
  }

  uint32_t here() const { return steps_.size(); }
  uint32_t Reserve() {
    steps_.emplace_back();
    return here() - 1;
  }

  /// `emit_next` says whether another choice follows.
  void EmitChoices(FunctionRef<bool()> emit_next) {
    std::vector<uint32_t> exits;
    uint32_t branch = Reserve();
    while (emit_next()) {
      exits.push_back(Reserve());
      steps_[branch] = {Step::kBranch, branch + 1, here()};
      branch = Reserve();
    }
    steps_[branch] = {Step::kJump, branch + 1};
    for (const uint32_t exit : exits) steps_[exit] = {Step::kJump, here()};
  }

  void EmitRepetition(const ast::RowPattern& pattern) {
    for (uint32_t i = 0; i < pattern.least; ++i) Emit(pattern.parts[0]);
    std::vector<uint32_t> branches;
    for (uint32_t optional = pattern.most ? *pattern.most - pattern.least : 1; optional > 0; --optional) {
      branches.push_back(Reserve());
      Emit(pattern.parts[0]);
    }
    if (!pattern.most) steps_.push_back({Step::kJump, branches[0]});
    for (const uint32_t branch : branches) {
      steps_[branch] = {Step::kBranch, branch + 1, here()};
      if (pattern.reluctant) std::swap(steps_[branch].first, steps_[branch].second);
    }
  }

  CompiledPattern& out_;
  std::vector<PatternStep>& steps_;
  SourcePosition position_;
  size_t parts_ = 0;
  bool is_excluded_ = false;
};

}  // namespace

uint32_t CompiledPattern::IndexOf(const ast::Identifier& symbol) const {
  const auto found = std::ranges::find(symbols, symbol.text);
  if (found != symbols.end()) return found - symbols.begin();
  throw Error(errors::kInvalidIdentifier, "The symbol '" + symbol.text + "' is not in the pattern.",
              symbol.position);
}

CompiledPattern CompilePattern(const ast::MatchRecognize& match) {
  CompiledPattern compiled;
  PatternCompiler compiler(compiled, match.position);
  compiler.NoteSymbols(match.pattern);
  compiler.Emit(match.pattern);
  compiled.program.skip = static_cast<PatternProgram::Skip>(match.skip);
  if (match.skip >= ast::MatchRecognize::Skip::kToFirst)
    compiled.program.skip_symbol = compiled.IndexOf(match.skip_symbol);
  return compiled;
}

}  // namespace firn::binder
