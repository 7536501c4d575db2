#pragma once

#include <mutex>
#include <string_view>

#include "catalog/catalog_state.h"

namespace firn {

/// Keeps a server's cached catalog level with the metastore. Safe to call from any thread.
class CommitLog {
 public:
  CommitLog(Metastore& store, Keys keys, ManifestStore& manifests);

  /// Reads the counter, and the log only if that has moved.
  CatalogStatePtr Latest();
  /// The newest that this server has seen.
  CatalogStatePtr Cached();
  /// The state that `reader` sees, or a later one.
  CatalogStatePtr CatchUp(KeyValueReader& reader);

  /// Stores the next commit, and returns its log record.
  std::string Write(KeyValueWriter& writer, const LogRecord& commit) const;
  /// Caches the outcome of a Write on top of `base`, once it is acknowledged.
  void Committed(const CatalogState& base, std::string_view log_record);

 private:
  void Apply(CatalogState& state, LogRecord commit) const;
  CatalogState LoadAll(KeyValueReader& reader, const HeadRecord& head) const;
  CatalogStatePtr Publish(CatalogState state);

  Metastore& store_;
  const Keys keys_;
  ManifestStore& manifests_;
  std::mutex mutex_;
  CatalogStatePtr cached_;
};

}  // namespace firn
