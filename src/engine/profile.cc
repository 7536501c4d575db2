#include "engine/profile.h"

#include <utility>

#include "base/clock.h"

namespace firn {

Profile::Counters& Profile::Of(uint32_t node) {
  return counters_.try_emplace(node, clocks_.size()).first->second;
}

std::vector<OperatorCounters> Profile::Totals() const {
  std::vector<OperatorCounters> totals;
  for (const auto& [node, slots] : counters_) {
    Outcome sum;
    for (OperatorCounters counters : slots) {
      counters.node = node;
      sum.Merge({.counters = {counters}});
    }
    totals.push_back(sum.counters.front());
  }
  return totals;
}

OperatorCounters* Profile::Switch(size_t slot, OperatorCounters* next) {
  SlotClock& clock = clocks_[slot];
  const int64_t now = MonotonicNanos();
  if (clock.running != nullptr) clock.running->nanos += now - clock.since;
  clock.since = now;
  return std::exchange(clock.running, next);
}

Profile::Timer::Timer(Profile& profile, Counters& counters, size_t slot)
    : profile_(profile), slot_(slot), interrupted_(profile.Switch(slot, &counters[slot])) {}

}  // namespace firn
