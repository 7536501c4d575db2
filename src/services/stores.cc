#include "services/stores.h"

#include <fmt/format.h>

#include "base/error_codes.h"
#include "catalog/catalog.h"
#include "catalog/metastore/sqlite_guest.h"

namespace firn {
namespace {

constexpr std::string_view kFirstAccount = "FIRN";

FileSystem& FilesOf(const DeploymentOptions& options) {
  return options.files != nullptr ? *options.files : FileSystem::Local();
}

std::string SqlitePath(const DeploymentOptions& options) { return options.data_folder + "/metastore.db"; }

std::unique_ptr<Metastore> OpenMetastore(const DeploymentOptions& options, bool as_guest) {
  const std::string& url = options.metastore_url;
  if (url.starts_with("postgresql://") || url.starts_with("postgres://")) return OpenPostgresMetastore(url);
  if (!url.empty())
    throw Error(errors::kConfiguration, "--metastore must be postgresql://USER@HOST/DATABASE.");
  if (as_guest) return OpenSqliteMetastoreAsGuest(SqlitePath(options));
  FilesOf(options).MakeFolders(options.data_folder);
  FilesOf(options).SyncFolder(options.data_folder + "/..");
  return OpenSqliteMetastore(SqlitePath(options));
}

}  // namespace

Stores::Stores(const DeploymentOptions& options) : Stores(options, /*as_guest=*/false) {}

Stores::Stores(const DeploymentOptions& options, bool as_guest)
    : objects(OpenObjectStore(options.storage, options.data_folder, FilesOf(options))),
      metastore(OpenMetastore(options, as_guest)) {}

Stores Stores::AsGuest(const DeploymentOptions& options) {
  if (options.metastore_url.empty() && !FilesOf(options).Status(SqlitePath(options))) {
    throw Error(errors::kConfiguration,
                fmt::format("The data folder {} holds no account.", options.data_folder));
  }
  return {options, /*as_guest=*/true};
}

DeploymentRecord Stores::Pair(const Clock& clock) const {
  DeploymentRecord record = OpenDeployment(*metastore, kFirstAccount);
  if (!objects->Head(kMarkerKey)) {
    // The marker is written before the first commit, so a metastore with commits had another store.
    Catalog catalog(*metastore, record.accounts.front().id, clock, {.heartbeat_thread = false});
    if (catalog.Read()->point().commit == 0) objects->CreateIfAbsent(kMarkerKey, record.id.ToString());
  }
  CheckMarker(record.id);
  return record;
}

void Stores::CheckMarker(Uuid metastore_id) const {
  const std::string id = metastore_id.ToString();
  if (!objects->Head(kMarkerKey)) {
    throw Error(
        errors::kConfiguration,
        fmt::format(
            "The object store is not the one that metastore {} was created with: it has no '{}' marker.", id,
            kMarkerKey));
  }
  if (const std::string marked = objects->ReadAll(kMarkerKey); marked != id) {
    throw Error(
        errors::kConfiguration,
        fmt::format("The object store belongs to metastore {}, but this metastore is {}.", marked, id));
  }
}

}  // namespace firn
