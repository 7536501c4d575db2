#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "base/cancellation.h"
#include "catalog/catalog.h"
#include "catalog/lease.h"

namespace firn {

/// A lock or a wait, which counts only while `lease` holds.
struct LockRecord {
  LockInfo info;
  Uuid lease;
  FIRN_FIELDS(info, lease)
};

/// Exclusive locks on objects, shared by all servers through the metastore. Safe to call from any thread.
class LockTable {
 public:
  LockTable(Metastore& store, Keys keys, const Clock& clock, Lease& lease);

  /// See Transaction::Lock.
  void Acquire(LockRecord request, std::string_view object_name, int64_t timeout_seconds,
               const Cancellation& cancellation);

  /// The transaction that holds `object`'s lock.
  std::optional<uint64_t> Holder(KeyValueWriter& writer, ObjectId object);
  /// Frees those of `objects` that `transaction` holds, and returns them. Call Wake once that is committed.
  std::set<ObjectId> Release(KeyValueWriter& writer, uint64_t transaction,
                             const std::set<ObjectId>& objects) const;
  void Wake();
  /// Frees what `transaction` holds of `objects`, and its wait. If the metastore fails, a later
  /// ReleaseAbandoned does it.
  void Abandon(uint64_t transaction, std::set<ObjectId> objects) noexcept;
  void ReleaseAbandoned();

  std::vector<LockInfo> List();

 private:
  struct Abandoned {
    uint64_t transaction = 0;
    std::set<ObjectId> objects;
  };

  std::optional<LockRecord> Current(KeyValueReader& reader, const std::string& key);
  /// Gives the holder if it is another transaction.
  std::optional<LockInfo> TryAcquire(LockRecord request, bool wait);
  bool IsDeadlockVictim(KeyValueReader& reader, const LockInfo& waiter);

  Metastore& store_;
  const Keys keys_;
  const Clock& clock_;
  Lease& lease_;
  std::mutex mutex_;
  std::condition_variable released_;
  uint64_t releases_ = 0;
  std::vector<Abandoned> abandoned_;
};

}  // namespace firn
