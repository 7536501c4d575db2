#include "catalog/lease.h"

#include <algorithm>

#include "base/error_codes.h"
#include "base/log.h"

namespace firn {

void Activity::Include(const Activity& other) {
  oldest_snapshot = std::min(oldest_snapshot, other.oldest_snapshot);
  busy_since = std::min(busy_since, other.busy_since);
}

Pin::Pin(Lease& lease) : lease_(lease) {
  const std::lock_guard lock(lease.mutex_);
  lease_id_ = lease.id_;
  place_ = lease.pins_.insert(lease.pins_.end(), {lease.log_.Cached()->commit(), lease.clock_.Now()});
}

Pin::~Pin() {
  const std::lock_guard lock(lease_.mutex_);
  lease_.pins_.erase(place_);
}

Lease::Lease(Metastore& store, Keys keys, const Clock& clock, CommitLog& log, int64_t duration)
    : store_(store), keys_(keys), clock_(clock), log_(log), duration_(duration) {
  if (store.exclusive()) {
    store.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
      for (const KeySpace space : {KeySpace::kLease, KeySpace::kLock, KeySpace::kWait})
        writer.DeleteRange(keys_.Under(space));
    });
  }
  Renew();
}

Lease::~Lease() {
  try {
    store_.Write(Durability::kLazy,
                 [&](KeyValueWriter& writer) { writer.Delete(keys_.Of(KeySpace::kLease, id_)); });
  } catch (const Error& error) {
    Log(LogLevel::kWarning, std::string("The lease is left to run out: ") + error.what());
  }
}

void Lease::Renew() {
  const std::lock_guard renewing(renewing_);
  log_.Latest();
  LeaseRecord record;
  {
    const std::lock_guard lock(mutex_);
    record = {id_, clock_.Now() + duration_, {log_.Cached()->commit(), clock_.Now()}};
    for (const Activity& pin : pins_) record.activity.Include(pin);
  }
  store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
    if (!writer.Get(keys_.Of(KeySpace::kLease, record.id))) record.id = Uuid::Random();
    writer.Put(keys_.Of(KeySpace::kLease, record.id), EncodeRecord(record));
  });
  const std::lock_guard lock(mutex_);
  id_ = record.id;
  expires_ = record.expires;
}

std::unique_ptr<Pin> Lease::TakePin() {
  // Nobody else could have revoked it, and a reader should not need to write: the disk may be full.
  if (!store_.exclusive()) {
    std::unique_lock lock(mutex_);
    const bool run_out = clock_.Now() >= expires_;
    lock.unlock();
    if (run_out) Renew();
  }
  return std::make_unique<Pin>(*this);
}

void Lease::Check(KeyValueReader& reader, Uuid id) const {
  if (reader.Get(keys_.Of(KeySpace::kLease, id))) return;
  throw Error(
      errors::kConflict,
      "The transaction was aborted: its server was silent for so long that it lost its lease, and with it "
      "the transaction's locks and files.");
}

bool Lease::Lapsed(const LeaseRecord& record) {
  const std::lock_guard lock(mutex_);
  return record.id != id_ && record.expires < clock_.Now();
}

bool Lease::IsCurrent(KeyValueReader& reader, Uuid id) {
  const auto record = DecodeIfAny<LeaseRecord>(reader.Get(keys_.Of(KeySpace::kLease, id)));
  return record && !Lapsed(*record);
}

bool Lease::HoldsOrRevoke(KeyValueWriter& writer, Uuid id) {
  if (IsCurrent(writer, id)) return true;
  writer.Delete(keys_.Of(KeySpace::kLease, id));
  return false;
}

Activity Lease::AllActivity() {
  Renew();
  Activity all;
  // Synced, because files are deleted on the strength of these revocations.
  store_.Write(Durability::kSynced, [&](KeyValueWriter& writer) {
    all = {log_.Cached()->commit(), clock_.Now()};
    for (const KeyValue& entry : writer.ScanAll(keys_.Under(KeySpace::kLease))) {
      const auto record = DecodeRecord<LeaseRecord>(entry.value);
      if (Lapsed(record)) {
        writer.Delete(entry.key);
      } else {
        all.Include(record.activity);
      }
    }
  });
  return all;
}

}  // namespace firn
