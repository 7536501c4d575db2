#include "services/stores.h"

#include <fmt/format.h>

#include "base/error_codes.h"
#include "catalog/catalog.h"

namespace firn {
namespace {

constexpr std::string_view kFirstAccount = "FIRN";

FileSystem& FilesOf(const DeploymentOptions& options) {
  return options.files != nullptr ? *options.files : FileSystem::Local();
}

std::unique_ptr<Metastore> OpenMetastore(const DeploymentOptions& options) {
  const std::string& url = options.metastore_url;
  if (url.starts_with("postgresql://") || url.starts_with("postgres://")) return OpenPostgresMetastore(url);
  if (!url.empty())
    throw Error(errors::kConfiguration, "--metastore must be postgresql://USER@HOST/DATABASE.");
  FilesOf(options).MakeFolders(options.data_folder);
  FilesOf(options).SyncFolder(options.data_folder + "/..");
  return OpenSqliteMetastore(options.data_folder + "/metastore.db");
}

}  // namespace

Stores::Stores(const DeploymentOptions& options)
    : objects(OpenObjectStore(options.storage, options.data_folder, FilesOf(options))),
      metastore(OpenMetastore(options)) {}

DeploymentRecord Stores::Pair(const Clock& clock) const {
  DeploymentRecord record = OpenDeployment(*metastore, kFirstAccount);
  const std::string id = record.id.ToString();
  if (!objects->Head(kMarkerKey)) {
    // The marker is written before the first commit, so a metastore with commits had another store. A second
    // look allows for a server that has just done both.
    Catalog catalog(*metastore, record.accounts.front().id, clock, {.heartbeat_thread = false});
    if (catalog.Read()->point().commit > 0 && !objects->Head(kMarkerKey)) {
      throw Error(errors::kConfiguration,
                  fmt::format("The object store is not the one that metastore {} was created with: it has no "
                              "'{}' marker.",
                              id, kMarkerKey));
    }
    objects->CreateIfAbsent(kMarkerKey, id);
  }
  if (const std::string marked = objects->ReadAll(kMarkerKey); marked != id) {
    throw Error(
        errors::kConfiguration,
        fmt::format("The object store belongs to metastore {}, but this metastore is {}.", marked, id));
  }
  return record;
}

}  // namespace firn
