#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "plan/outcome.h"

namespace firn {

/// The counters of one query's operators on one worker. Each thread has its own, so counting takes no lock.
class Profile {
 public:
  struct alignas(64) SlotCounters : OperatorCounters {};
  /// One operator's counters, by slot.
  using Counters = std::vector<SlotCounters>;

  explicit Profile(size_t slots) : clocks_(slots) {}

  /// Not for use while a pipeline runs. The reference stays valid.
  Counters& Of(uint32_t node);
  std::vector<OperatorCounters> Totals() const;

  /// While it lives, a thread's time counts for one operator, not for the one that called it.
  class Timer {
   public:
    Timer(Profile& profile, Counters& counters, size_t slot);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { profile_.Switch(slot_, interrupted_); }

   private:
    Profile& profile_;
    size_t slot_;
    OperatorCounters* interrupted_;
  };

 private:
  struct alignas(64) SlotClock {
    OperatorCounters* running = nullptr;
    int64_t since = 0;
  };

  OperatorCounters* Switch(size_t slot, OperatorCounters* next);

  std::map<uint32_t, Counters> counters_;
  std::vector<SlotClock> clocks_;
};

}  // namespace firn
