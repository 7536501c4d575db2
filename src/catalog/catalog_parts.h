#pragma once

#include <mutex>

#include "catalog/catalog.h"
#include "catalog/commit_log.h"
#include "catalog/lease.h"
#include "catalog/lock_table.h"
#include "catalog/statement_points.h"

namespace firn {

/// What a Catalog shares with its snapshots, transactions and collectors.
struct CatalogParts {
  CatalogParts(Metastore& store, AccountId account, const Clock& clock, const CatalogOptions& options)
      : store(store),
        keys(account),
        clock(clock),
        manifests(store, keys),
        log(store, keys, manifests),
        lease(store, keys, clock, log, options.lease_nanos),
        locks(store, keys, clock, lease),
        statements(store, keys) {}

  std::string RequestKeyOf(SessionId session, RequestKey request) const {
    return keys.Of(KeySpace::kRequest, session, request.request, request.step);
  }

  Metastore& store;
  const Keys keys;
  const Clock& clock;
  ManifestStore manifests;
  CommitLog log;
  Lease lease;
  LockTable locks;
  StatementPoints statements;
  /// Only saves retries: it is the metastore that puts commits in order.
  std::mutex committing;
};

}  // namespace firn
