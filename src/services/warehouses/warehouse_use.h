#pragma once

#include <atomic>
#include <cstdint>

namespace firn {

/// How a statement has fared with its warehouse. Any thread may read it while the statement runs.
struct WarehouseUse {
  enum class Wait : uint8_t { kNone, kQueued, kResuming };

  std::atomic<Wait> wait = Wait::kNone;
  /// The workers that it was planned for; 0 if it has needed no warehouse.
  std::atomic<uint32_t> workers = 0;
  std::atomic<int64_t> queued_nanos = 0;
  /// Spent waiting for workers to start or be replaced.
  std::atomic<int64_t> provisioning_nanos = 0;
};

}  // namespace firn
