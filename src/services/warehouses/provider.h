#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/object.h"

/// Where a warehouse's workers come from.
namespace firn {

namespace errors {
inline constexpr ErrorKind kNoWorkers{199021, "53000"};
}  // namespace errors

/// "host:port" for each rank; empty where no worker is ready.
using WorkerAddresses = std::vector<std::string>;

/// One warehouse's workers, in the hands of the server that holds its lease. For one thread.
class WorkerGroup {
 public:
  /// Workers that can outlive this server are left as they are, for the next holder.
  virtual ~WorkerGroup() = default;

  /// Asks for `workers` workers, and gives those that there are by now. It is called again and again. A
  /// worker keeps its rank; only if `is_idle`, so that no statement is running, may a healthy one be
  /// restarted.
  virtual WorkerAddresses Scale(size_t workers, bool is_idle) = 0;
  /// Gets rid of a worker that does not answer. Scale fills its rank again.
  virtual void Discard(size_t rank) = 0;
  /// Removes every trace of a dropped warehouse.
  virtual void Remove() = 0;
};

/// Safe to call from any thread. It must outlive its groups.
class WorkerProvider {
 public:
  virtual ~WorkerProvider() = default;

  /// `inherited` is what the last holder had.
  virtual std::unique_ptr<WorkerGroup> Open(ObjectId warehouse, WorkerAddresses inherited) = 0;
  /// Throws errors::kNoWorkers if no warehouse could ever have so many.
  virtual void CheckSize(size_t /*workers*/) const {}
};

}  // namespace firn
