#pragma once

#include <memory>
#include <utility>

#include "catalog/deployment.h"
#include "catalog/metastore/metastore.h"
#include "services/deployment.h"
#include "storage/object_store.h"

namespace firn {

/// The object that holds the id of the store's metastore.
inline constexpr std::string_view kMarkerKey = "metastore-id";
/// The name of the RecordStore for keys that an account's servers share.
inline constexpr std::string_view kSecretRecords = "secrets";

/// The two back ends that hold all of a deployment.
struct Stores {
  /// Opens those that `options` name, or else those in the data folder.
  explicit Stores(const DeploymentOptions& options);
  Stores(std::unique_ptr<ObjectStore> objects, std::unique_ptr<Metastore> metastore)
      : objects(std::move(objects)), metastore(std::move(metastore)) {}
  /// Those of `options` too, but they must exist, and a server may have them open. For a process that commits
  /// nothing.
  static Stores AsGuest(const DeploymentOptions& options);

  /// Makes a deployment if both are empty. Throws errors::kConfiguration unless they belong together.
  DeploymentRecord Pair(const Clock& clock) const;
  /// Throws errors::kConfiguration unless the object store is marked as that metastore's.
  void CheckMarker(Uuid metastore_id) const;

  const std::unique_ptr<ObjectStore> objects;
  const std::unique_ptr<Metastore> metastore;

 private:
  Stores(const DeploymentOptions& options, bool as_guest);
};

}  // namespace firn
