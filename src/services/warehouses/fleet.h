#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/uuid.h"
#include "catalog/catalog.h"
#include "services/warehouses/meter.h"
#include "services/warehouses/provider.h"
#include "warehouse/channel.h"
#include "warehouse/warehouse.h"

namespace firn {

/// What all of a server's warehouses share.
struct Fleet {
  Catalog& catalog;
  const Clock& clock;
  RecordStore records;
  Meter& meter;
  WorkerProvider& provider;
  Network& network;
  /// The server's own worker.
  Warehouse& own;
  /// Whether `own` stands for the default warehouse at its smallest size.
  bool has_default_in_process;
  /// Whether no other server can be running.
  bool is_exclusive;
  int64_t lease_nanos;
  Uuid server = Uuid::Random();

  bool IsInProcess(const Object& warehouse) const;
  /// The workers that it needs from the provider while it is started.
  size_t ProvidedWorkers(const Object& warehouse) const;
  /// For each rank, why its worker does not answer; empty if it does, or if there is none.
  std::vector<std::string> Ping(const WorkerAddresses& addresses) const;
};

}  // namespace firn
