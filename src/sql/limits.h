#pragma once

#include <cstddef>

#include "base/error.h"

namespace firn {

inline constexpr size_t kMaxStatementBytes = size_t{32} << 20;
inline constexpr size_t kMaxIdentifierLength = 255;
/// The height of a statement's tree. A parenthesis or subquery adds a level or two, and so does each link of
/// a chain that leans to the left: a + b + c, joins, and CTEs or views that read one another. AND, OR, IN,
/// CASE and UNION are flat. Code that recurses over such a tree needs the stack of a base/thread.h Thread.
inline constexpr size_t kMaxNesting = 2'500;
/// How many SELECTs a statement may have once its views are expanded.
inline constexpr size_t kMaxQueryBlocks = 100'000;
inline constexpr size_t kMaxGroupingSets = 4'096;

/// Holds a tree that is being built to kMaxNesting, and throws errors::kLimitExceeded past it.
class NestingMeter {
 public:
  /// Lives while a subtree is built.
  class Level {
   public:
    Level(NestingMeter& meter, SourcePosition position);
    Level(const Level&) = delete;
    ~Level();

    /// The height of what has been built within this level.
    size_t height() const { return meter_.deepest_ - meter_.depth_; }

   private:
    NestingMeter& meter_;
    size_t outer_deepest_;
  };

  /// Notes that all that was built within the current level has moved down, under `levels` new nodes.
  void Deepen(SourcePosition position, size_t levels = 1);

 private:
  size_t depth_ = 0;
  size_t deepest_ = 0;
};

}  // namespace firn
