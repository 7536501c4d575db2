#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "base/function_ref.h"
#include "base/uuid.h"
#include "catalog/record_store.h"
#include "services/warehouses/provider.h"

namespace firn {

/// The statements that one server has on a warehouse.
struct ServerLoad {
  uint32_t workers = 0;  ///< The most that any of them was planned for.
  uint32_t running = 0;
  uint32_t queued = 0;
  int64_t expires = 0;
  FIRN_FIELDS(workers, running, queued, expires)
};

/// What all servers know of a warehouse, beside its settings. Any of them may start or suspend it, and say
/// what it needs; the one that holds the lease sees to the workers, and tells the others where they are.
struct WarehouseRecord {
  bool started = false;
  int64_t resumed = 0;
  int64_t last_used = 0;
  int64_t aborted = 0;  ///< The time of the last ABORT ALL QUERIES.
  std::map<Uuid, ServerLoad> loads;

  Uuid holder;
  int64_t lease_end = 0;
  WorkerAddresses addresses;  ///< A place for each worker that has been asked for.
  std::string failure;        ///< Why the provider could not supply them, if it could not.
  FIRN_FIELDS(started, resumed, last_used, aborted, loads, holder, lease_end, addresses, failure)

  /// Whether there is nothing for any server to watch.
  bool IsAtRest() const { return !started && loads.empty() && addresses.empty(); }
};

/// One warehouse's record, and this server's last sight of it. Safe to call from any thread.
class SharedState {
 public:
  /// If `is_exclusive`, no other server changes the record.
  SharedState(RecordStore records, ObjectId warehouse, bool is_exclusive);

  WarehouseRecord Seen() const;
  WarehouseRecord Read();
  /// Applies `edit` atomically, perhaps more than once, and gives the outcome. Writes only if that differs.
  WarehouseRecord Edit(FunctionRef<void(WarehouseRecord&)> edit);
  void Delete();

 private:
  void Remember(const WarehouseRecord& record);

  const RecordStore records_;
  const std::string key_;
  const bool is_exclusive_;
  std::mutex editing_;
  mutable std::mutex mutex_;
  WarehouseRecord seen_;
};

}  // namespace firn
