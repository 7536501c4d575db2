#pragma once

#include <memory>

#include "catalog/deployment.h"
#include "catalog/metastore/metastore.h"
#include "services/deployment.h"
#include "storage/object_store.h"

namespace firn {

/// The object that holds the id of the store's metastore.
inline constexpr std::string_view kMarkerKey = "metastore-id";

/// The two back ends that hold all of a deployment.
struct Stores {
  /// Opens those that `options` name, or else those in the data folder.
  explicit Stores(const DeploymentOptions& options);

  /// Makes a deployment if both are empty. Throws errors::kConfiguration unless they belong together.
  DeploymentRecord Pair(const Clock& clock) const;

  const std::unique_ptr<ObjectStore> objects;
  const std::unique_ptr<Metastore> metastore;
};

}  // namespace firn
