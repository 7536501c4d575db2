#include "catalog/catalog.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/thread.h"
#include "catalog/catalog_parts.h"

namespace firn {

/// Calls Heartbeat at intervals, and once more as it stops.
class Catalog::Pulse {
 public:
  Pulse(Catalog& catalog, int64_t interval_nanos)
      : thread_([this, &catalog, interval_nanos] {
          for (bool last = false; !last;) {
            last = Sleep(interval_nanos);
            try {
              catalog.Heartbeat();
            } catch (...) {
              Log(LogLevel::kWarning, std::string("Cannot renew the lease: ") + CurrentError().what());
            }
          }
        }) {}

  ~Pulse() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    stop_.notify_all();
  }

 private:
  /// Returns whether to stop.
  bool Sleep(int64_t nanos) {
    std::unique_lock lock(mutex_);
    return stop_.wait_for(lock, std::chrono::nanoseconds(nanos), [&] { return stopping_; });
  }

  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  Thread thread_;
};

Catalog::Catalog(Metastore& store, AccountId account, const Clock& clock, CatalogOptions options)
    : parts_(std::make_unique<CatalogParts>(store, account, clock, options)) {
  if (!options.heartbeat_thread) return;
  parts_->locks.ForgetDeadTransactions();
  // Other servers should learn of a statement within a second; a lone server has nobody to tell.
  const int64_t interval = options.lease_nanos / 3;
  pulse_ = std::make_unique<Pulse>(*this, store.exclusive() ? interval : std::min(interval, kNanosPerSecond));
}

Catalog::~Catalog() = default;

SnapshotPtr Catalog::Read(SessionId session) {
  std::unique_ptr<Pin> pin = parts_->lease.TakePin();
  return std::make_shared<Snapshot>(*parts_, parts_->log.Latest(), session, std::move(pin));
}

std::unique_ptr<Transaction> Catalog::Begin(SessionId session) {
  return std::make_unique<Transaction>(*parts_, session);
}

std::optional<CommitResult> Catalog::FindRequest(SessionId session, RequestKey request) {
  auto result = DecodeIfAny<CommitResult>(parts_->store.Get(parts_->RequestKeyOf(session, request)));
  if (result) result->repeated = true;
  return result;
}

void Catalog::NoteStatement(Uuid statement, Point point) { parts_->statements.Note(statement, point); }

std::vector<LoadRecord> Catalog::LoadHistory(ObjectId table) {
  std::vector<LoadRecord> loads;
  parts_->store.Read([&](KeyValueReader& reader) {
    loads.clear();
    reader.ForEach(parts_->keys.Under(KeySpace::kLoad, table),
                   [&](const KeyValue& entry) { loads.push_back(DecodeRecord<LoadRecord>(entry.value)); });
  });
  return loads;
}

std::vector<LockInfo> Catalog::Locks() { return parts_->locks.List(); }

std::vector<TransactionInfo> Catalog::Transactions() { return parts_->locks.ListTransactions(); }

RecordStore Catalog::Records(std::string_view name) {
  return {parts_->store, parts_->keys.Of(KeySpace::kRecords, name, "/")};
}

void Catalog::Heartbeat() {
  parts_->lease.Renew();
  parts_->locks.ReleaseAbandoned();
  parts_->statements.Flush();
}

}  // namespace firn
