#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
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

/// Exclusive locks on objects, and the list of open transactions, shared by all servers through the
/// metastore. Safe to call from any thread.
class LockTable {
 public:
  LockTable(Metastore& store, Keys keys, const Clock& clock, Lease& lease);

  /// See Transaction::Lock.
  void Acquire(LockRecord request, std::string_view object_name, int64_t timeout_seconds,
               const Cancellation& cancellation, const std::function<void()>& on_wait);

  /// The transaction that holds `object`'s lock.
  std::optional<uint64_t> Holder(KeyValueWriter& writer, ObjectId object);
  /// Takes `transaction` off the list, frees those of `objects` that it holds, and returns them. Call Wake
  /// once that is committed.
  std::set<ObjectId> Release(KeyValueWriter& writer, uint64_t transaction,
                             const std::set<ObjectId>& objects) const;
  void Wake();
  /// Ends the wait of `transaction` and, given its `objects`, does a Release. If the metastore fails, a later
  /// ReleaseAbandoned does it.
  void Abandon(uint64_t transaction, std::optional<std::set<ObjectId>> objects) noexcept;
  void ReleaseAbandoned();

  std::vector<LockInfo> List();

  /// Lists `transaction` for as long as `lease` holds, or until its Release.
  void Announce(TransactionInfo transaction, Uuid lease);
  std::vector<TransactionInfo> ListTransactions();
  /// Deletes the entries that servers left as they died.
  void ForgetDeadTransactions();

 private:
  struct Abandoned {
    uint64_t transaction = 0;
    std::optional<std::set<ObjectId>> objects;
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
