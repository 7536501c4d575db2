#include "catalog/lock_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"

namespace firn {
namespace {

// How soon a waiter notices another server's release, a deadlock or its own cancellation.
constexpr std::chrono::milliseconds kPollInterval{20};

struct TransactionRecord {
  TransactionInfo info;
  Uuid lease;
  FIRN_FIELDS(info, lease)
};

}  // namespace

LockTable::LockTable(Metastore& store, Keys keys, const Clock& clock, Lease& lease)
    : store_(store), keys_(keys), clock_(clock), lease_(lease) {}

std::optional<LockRecord> LockTable::Current(KeyValueReader& reader, const std::string& key) {
  auto record = DecodeIfAny<LockRecord>(reader.Get(key));
  if (record && !lease_.IsCurrent(reader, record->lease)) record.reset();
  return record;
}

std::optional<uint64_t> LockTable::Holder(KeyValueWriter& writer, ObjectId object) {
  const auto lock = DecodeIfAny<LockRecord>(writer.Get(keys_.Of(KeySpace::kLock, object)));
  if (!lock || !lease_.HoldsOrRevoke(writer, lock->lease)) return std::nullopt;
  return lock->info.transaction;
}

std::optional<LockInfo> LockTable::TryAcquire(LockRecord request, bool wait) {
  const std::string lock_key = keys_.Of(KeySpace::kLock, request.info.object);
  const std::string wait_key = keys_.Of(KeySpace::kWait, request.info.transaction);
  std::optional<LockInfo> blocker;
  store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
    lease_.Check(writer, request.lease);
    blocker.reset();
    const std::optional<uint64_t> holder = Holder(writer, request.info.object);
    request.info.waiting = holder && *holder != request.info.transaction;
    if (request.info.waiting) {
      blocker = DecodeIfAny<LockRecord>(writer.Get(lock_key))->info;
      if (wait) writer.Put(wait_key, EncodeRecord(request));
    } else {
      LockRecord granted = request;
      granted.info.since = clock_.Now();
      writer.Put(lock_key, EncodeRecord(granted));
      writer.Delete(wait_key);
    }
  });
  return blocker;
}

// Each transaction waits for at most one lock, so a deadlock is a simple cycle. All of its members see the
// same one, and only the newest gives way.
bool LockTable::IsDeadlockVictim(KeyValueReader& reader, const LockInfo& waiter) {
  std::set<uint64_t> seen;
  ObjectId wanted = waiter.object;
  while (const auto lock = Current(reader, keys_.Of(KeySpace::kLock, wanted))) {
    const uint64_t holder = lock->info.transaction;
    if (holder == waiter.transaction) return true;
    const auto wait = Current(reader, keys_.Of(KeySpace::kWait, holder));
    if (!wait || !seen.insert(holder).second) return false;
    if (std::pair(wait->info.since, holder) > std::pair(waiter.since, waiter.transaction)) return false;
    wanted = wait->info.object;
  }
  return false;
}

void LockTable::Acquire(LockRecord request, std::string_view object_name, int64_t timeout_seconds,
                        const Cancellation& cancellation, const std::function<void()>& on_wait) {
  request.info.since = clock_.Now();
  std::optional<LockInfo> blocker = TryAcquire(request, timeout_seconds > 0);
  try {
    if (blocker && on_wait) on_wait();
    uint64_t releases_seen = 0;
    while (blocker) {
      if ((clock_.Now() - request.info.since) / kNanosPerSecond >= timeout_seconds) {
        throw Error(
            errors::kLockTimeout,
            fmt::format(
                "Statement '{}' has locked table '{}' in transaction {} and this lock has not yet been "
                "released.\nYour statement '{}' was aborted because waiting for this lock is limited to {} "
                "seconds.",
                blocker->statement.ToString(), object_name, blocker->transaction,
                request.info.statement.ToString(), timeout_seconds));
      }
      {
        std::unique_lock lock(mutex_);
        released_.wait_for(lock, kPollInterval, [&] { return releases_ != releases_seen; });
        releases_seen = releases_;
      }
      cancellation.Check();
      bool held = false;
      bool victim = false;
      store_.Read([&](KeyValueReader& reader) {
        held = Current(reader, keys_.Of(KeySpace::kLock, request.info.object)).has_value();
        victim = held && IsDeadlockVictim(reader, request.info);
      });
      if (victim) {
        throw Error(
            errors::kLockTimeout,
            fmt::format(
                "Statement '{}' was aborted to end a deadlock, while it waited for the lock on table '{}'.",
                request.info.statement.ToString(), object_name));
      }
      if (!held) blocker = TryAcquire(request, true);
    }
  } catch (...) {
    Abandon(request.info.transaction, std::nullopt);
    throw;
  }
}

std::set<ObjectId> LockTable::Release(KeyValueWriter& writer, uint64_t transaction,
                                      const std::set<ObjectId>& objects) const {
  writer.Delete(keys_.Of(KeySpace::kTransaction, transaction));
  std::set<ObjectId> freed;
  for (const ObjectId object : objects) {
    const std::string key = keys_.Of(KeySpace::kLock, object);
    const auto lock = DecodeIfAny<LockRecord>(writer.Get(key));
    if (!lock || lock->info.transaction != transaction) continue;
    writer.Delete(key);
    freed.insert(object);
  }
  return freed;
}

void LockTable::Wake() {
  const std::lock_guard lock(mutex_);
  ++releases_;
  released_.notify_all();
}

void LockTable::Abandon(uint64_t transaction, std::optional<std::set<ObjectId>> objects) noexcept {
  try {
    store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
      if (objects) Release(writer, transaction, *objects);
      writer.Delete(keys_.Of(KeySpace::kWait, transaction));
    });
    Wake();
  } catch (const std::exception& error) {
    Log(LogLevel::kWarning,
        fmt::format("Transaction {} cannot free its locks yet: {}", transaction, error.what()));
    const std::lock_guard lock(mutex_);
    abandoned_.push_back({transaction, std::move(objects)});
  }
}

void LockTable::ReleaseAbandoned() {
  std::unique_lock lock(mutex_);
  std::vector<Abandoned> abandoned = std::exchange(abandoned_, {});
  lock.unlock();
  for (Abandoned& entry : abandoned) Abandon(entry.transaction, std::move(entry.objects));
}

std::vector<LockInfo> LockTable::List() {
  std::vector<LockInfo> locks;
  store_.Read([&](KeyValueReader& reader) {
    locks.clear();
    for (const KeySpace space : {KeySpace::kLock, KeySpace::kWait}) {
      reader.ForEach(keys_.Under(space), [&](const KeyValue& entry) {
        const auto record = DecodeRecord<LockRecord>(entry.value);
        if (lease_.IsCurrent(reader, record.lease)) locks.push_back(record.info);
      });
    }
  });
  return locks;
}

void LockTable::Announce(TransactionInfo transaction, Uuid lease) {
  const std::string key = keys_.Of(KeySpace::kTransaction, transaction.id);
  const std::string record = EncodeRecord(TransactionRecord{std::move(transaction), lease});
  store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) { writer.Put(key, record); });
}

std::vector<TransactionInfo> LockTable::ListTransactions() {
  std::vector<TransactionInfo> transactions;
  store_.Read([&](KeyValueReader& reader) {
    transactions.clear();
    reader.ForEach(keys_.Under(KeySpace::kTransaction), [&](const KeyValue& entry) {
      auto record = DecodeRecord<TransactionRecord>(entry.value);
      if (lease_.IsCurrent(reader, record.lease)) transactions.push_back(std::move(record.info));
    });
  });
  std::ranges::sort(transactions, {}, &TransactionInfo::started);
  return transactions;
}

void LockTable::ForgetDeadTransactions() {
  store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
    std::vector<KeyValue> entries;
    writer.ForEach(keys_.Under(KeySpace::kTransaction),
                   [&](const KeyValue& entry) { entries.push_back(entry); });
    for (const KeyValue& entry : entries) {
      if (!lease_.HoldsOrRevoke(writer, DecodeRecord<TransactionRecord>(entry.value).lease))
        writer.Delete(entry.key);
    }
  });
}

}  // namespace firn
