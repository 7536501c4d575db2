#include "engine/spill/pressure.h"

#include <algorithm>
#include <string>

#include "storage/column_cache.h"

namespace firn {
namespace {

constexpr size_t kSmallestPart = size_t{256} << 10;
constexpr size_t kLargestBuffer = size_t{16} << 20;
constexpr size_t kSmallestBlock = size_t{16} << 10;
constexpr size_t kWidestFanOut = 256;

}  // namespace

MemoryPressure::MemoryPressure(const Execution& execution)
    : budget_(execution.resources.budget), cache_(execution.resources.cache) {
  const std::string_view forced = execution.settings().Get("TEST_SPILL_AFTER_BYTES", "-1");
  if (forced != "-1") forced_after_ = std::stoull(std::string(forced));
  part_bytes_ = std::max(forced_after_.value_or(budget_.limit() / 8), kSmallestPart);
  buffer_bytes_ = std::min(part_bytes_ / (2 * execution.slots()), kLargestBuffer);
}

// The rest of the budget is for parts, buffers and the operators that cannot spill; the cache has what they
// leave. An operator that holds next to nothing gains nothing by spilling.
bool MemoryPressure::MustSpill(size_t held, size_t to_come) const {
  if (forced_after_ && held > *forced_after_) return true;
  const size_t limit = budget_.limit();
  if (held + to_come < limit / 128) return false;
  const size_t used = budget_.used();
  return used - std::min(used, cache_.memory_bytes()) + to_come > limit / 8 * 5;
}

bool MemoryPressure::IsTight() const { return forced_after_ || budget_.used() > budget_.limit() / 4 * 3; }

size_t MemoryPressure::FanOut(size_t bytes, size_t most) const {
  const size_t widest = std::clamp<size_t>(buffer_bytes_ / kSmallestBlock, 4, kWidestFanOut);
  return std::clamp<size_t>((bytes + (bytes / 4)) / most + 1, 2, widest);
}

}  // namespace firn
