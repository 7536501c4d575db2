#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace firn {

/// A warehouse at this moment, over all servers.
struct WarehouseStatus {
  std::string name;
  /// STARTED, RESUMING, RESIZING, SUSPENDING or SUSPENDED.
  std::string_view state;
  size_t size = 1;     ///< The workers that it has when it is started.
  size_t workers = 0;  ///< Those that are ready. Some may be on their way out.
  size_t running = 0;
  size_t queued = 0;
  bool is_started = false;
  int64_t resumed = 0;  ///< UTC nanoseconds; 0 if never.
};

}  // namespace firn
