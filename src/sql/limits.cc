#include "sql/limits.h"

#include <algorithm>
#include <string>

#include "base/error_codes.h"

namespace firn {
namespace {

void CheckDepth(size_t depth, SourcePosition position) {
  if (depth <= kMaxNesting) return;
  throw Error(errors::kLimitExceeded,
              "Statement is nested too deeply: the limit is " + std::to_string(kMaxNesting) + " levels.",
              position);
}

}  // namespace

NestingMeter::Level::Level(NestingMeter& meter, SourcePosition position)
    : meter_(meter), outer_deepest_(meter.deepest_) {
  CheckDepth(meter.depth_ + 1, position);
  meter.deepest_ = ++meter.depth_;
}

NestingMeter::Level::~Level() {
  --meter_.depth_;
  meter_.deepest_ = std::max(meter_.deepest_, outer_deepest_);
}

void NestingMeter::Deepen(SourcePosition position, size_t levels) {
  deepest_ += levels;
  CheckDepth(deepest_, position);
}

}  // namespace firn
