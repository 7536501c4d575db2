#include "warehouse/warehouse.h"

#include <algorithm>

#include "warehouse/coordinator.h"

namespace firn {

struct Warehouse::State final : Network {
  std::shared_ptr<Channel> Reach(const std::string& address) override {
    // Borrowed, since workers that owned each other would never be freed.
    return {std::shared_ptr<void>(), workers.at(std::stoul(address)).get()};
  }

  std::vector<std::string> addresses;
  std::vector<std::unique_ptr<Worker>> workers;
};

Warehouse::Warehouse(const WarehouseOptions& options, ObjectStore& store)
    : state_(std::make_unique<State>()) {
  for (size_t rank = 0; rank < options.workers; ++rank) {
    const std::string& address = state_->addresses.emplace_back(std::to_string(rank));
    WorkerOptions share{std::max<size_t>(options.threads / options.workers, 1),
                        options.memory_bytes / options.workers};
    if (!options.cache_folder.empty()) share.cache_folder = options.cache_folder + "/" + address;
    share.cache_bytes /= options.workers;
    state_->workers.push_back(std::make_unique<Worker>(share, store, *state_));
  }
}

Warehouse::~Warehouse() = default;

size_t Warehouse::workers() const { return state_->workers.size(); }

void Warehouse::SetMemory(size_t bytes) {
  for (const auto& worker : state_->workers) worker->SetMemory(bytes / workers());
}

QueryResult Warehouse::Run(const PhysicalPlan& plan, QueryControl& control) {
  if (workers() == 1) return state_->workers.front()->RunAlone(plan, control);
  return Coordinate(plan, state_->addresses, *state_, control);
}

}  // namespace firn
