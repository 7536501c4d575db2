#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "catalog/catalog.h"
#include "services/warehouses/status.h"
#include "warehouse/warehouse.h"

namespace firn {

struct DeploymentOptions;
struct Fleet;
class VirtualWarehouse;

/// An account's warehouses, as one server runs them. Safe to call from any thread.
class Warehouses {
 public:
  struct Basis {
    Catalog& catalog;
    const Clock& clock;
    ObjectStore& store;  ///< The account's part of it.
    const AccountEntry& account;
    bool is_exclusive;    ///< Whether no other server can be running.
    size_t memory_bytes;  ///< For this process's worker and its children, together.
  };

  /// What `basis` refers to must outlive this. Throws errors::kConfiguration.
  Warehouses(const Basis& basis, const DeploymentOptions& options);
  /// Stops the child processes. Requires: no statement is running.
  ~Warehouses();

  /// The server's own worker, which runs the statements that need no warehouse.
  Warehouse& own();
  const Fleet& fleet() const;
  std::shared_ptr<VirtualWarehouse> Get(ObjectId warehouse);
  /// The number of workers that plans must be fragmented for.
  size_t WorkersOf(const Object& warehouse) const;
  /// Every warehouse of the catalog, by name.
  std::vector<WarehouseStatus> List();

  /// Answers a sealed request of services/warehouses/joining.h that came from `host`. Throws to refuse it.
  std::string Join(std::string_view request, const std::string& host);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
