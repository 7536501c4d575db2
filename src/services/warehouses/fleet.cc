#include "services/warehouses/fleet.h"

#include <algorithm>
#include <atomic>

#include "base/thread.h"
#include "services/account.h"
#include "services/warehouses/settings.h"

namespace firn {
namespace {

constexpr size_t kMostPingsAtOnce = 32;

}  // namespace

bool Fleet::IsInProcess(const Object& warehouse) const {
  return has_default_in_process && warehouse.name == kDefaultWarehouse &&
         WarehouseSettings::Of(warehouse).workers == 1;
}

size_t Fleet::ProvidedWorkers(const Object& warehouse) const {
  return IsInProcess(warehouse) ? 0 : WarehouseSettings::Of(warehouse).workers;
}

std::vector<std::string> Fleet::Ping(const WorkerAddresses& addresses) const {
  std::vector<std::string> faults(addresses.size());
  std::atomic<size_t> next = 0;
  const auto ping_some = [&] {
    for (size_t rank = next++; rank < addresses.size(); rank = next++) {
      try {
        if (!addresses[rank].empty()) network.Reach(addresses[rank])->Call(Request::kPing, {});
      } catch (...) {
        faults[rank] = CurrentError().what();
      }
    }
  };
  std::vector<Thread> threads;
  while (threads.size() + 1 < std::min(addresses.size(), kMostPingsAtOnce)) threads.emplace_back(ping_some);
  ping_some();
  threads.clear();
  return faults;
}

}  // namespace firn
