#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "catalog/catalog.h"
#include "services/access/login_log.h"
#include "services/background/scheduler.h"
#include "services/history/query_history.h"
#include "services/query_registry.h"
#include "services/warehouses/warehouses.h"
#include "storage/object_store.h"
#include "storage/open_store.h"

namespace firn {

class Organization;
struct DeploymentOptions;

inline constexpr std::string_view kAdminUser = "ADMIN";
inline constexpr std::string_view kDefaultWarehouse = "COMPUTE_WH";
inline constexpr std::string_view kPublicSchema = "PUBLIC";

/// One tenant's catalog, files, warehouses and queries. Safe to use from any thread.
class Account {
 public:
  /// Gives a new account its first user, roles and warehouse. `metastore`, `all_objects` and `clock` must
  /// outlive this.
  Account(const AccountEntry& entry, Metastore& metastore, ObjectStore& all_objects, const Clock& clock,
          const DeploymentOptions& options, Organization& organization);

  AccountId id() const { return id_; }
  Organization& organization() { return organization_; }
  const LoginLog& logins() const { return logins_; }
  const std::string& name() const { return name_; }
  const Clock& clock() const { return clock_; }
  Catalog& catalog() { return catalog_; }
  /// The account's part of the object store.
  ObjectStore& store() { return *store_; }
  const StorageOptions& storage() const { return storage_; }
  Warehouses& warehouses() { return warehouses_; }
  QueryRegistry& queries() { return queries_; }
  /// Whether clients can fetch objects from it themselves.
  bool store_is_public() const { return store_is_public_; }
  QueryHistory& history() { return history_; }
  Scheduler& scheduler() { return scheduler_; }
  /// For TableWriteNode::file_rows.
  uint64_t file_rows() const { return file_rows_; }
  bool plain_plans() const { return plain_plans_; }
  uint64_t batch_rows() const { return batch_rows_; }
  /// ADMIN's password, if the constructor generated it.
  const std::optional<std::string>& generated_password() const { return generated_password_; }

  /// Call it before `session` commits a temporary object, so that a crash cannot leave that behind.
  void NoteTemporaryObject(SessionId session);
  std::vector<SessionId> SessionsWithTemporaryObjects() const;
  void DropTemporaryObjects(SessionId session);

 private:
  void CreateFirstObjects(const AccountEntry& entry, const std::optional<std::string>& admin_password);

  const AccountId id_;
  Organization& organization_;
  const std::string name_;
  const Clock& clock_;
  const uint64_t file_rows_;
  const bool plain_plans_;
  const uint64_t batch_rows_;
  const StorageOptions storage_;
  const std::unique_ptr<ObjectStore> store_;
  const bool store_is_public_;
  Catalog catalog_;
  const LoginLog logins_{catalog_.Records("logins")};
  const RecordStore sessions_with_temporaries_;
  Warehouses warehouses_;
  QueryRegistry queries_;
  QueryHistory history_;
  std::optional<std::string> generated_password_;
  Scheduler scheduler_;  // Last, so that its runs end before the rest does.
};

}  // namespace firn
