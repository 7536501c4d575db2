#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "catalog/record_store.h"
#include "services/warehouses/provider.h"

namespace firn {

/// Workers that someone has started with `firn worker --join`. Those beyond a warehouse's size are spares.
class JoinedProvider final : public WorkerProvider {
 public:
  /// `clock` must outlive this.
  JoinedProvider(RecordStore records, const Clock& clock) : records_(std::move(records)), clock_(clock) {}

  /// Offers the worker at `address` to `warehouse` for the next few seconds, whichever server holds that.
  void Register(ObjectId warehouse, const std::string& address);

  std::unique_ptr<WorkerGroup> Open(ObjectId warehouse, WorkerAddresses inherited) override;

 private:
  const RecordStore records_;  // By address, so that no worker is in two warehouses.
  const Clock& clock_;
};

}  // namespace firn
