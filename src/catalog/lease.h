#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "base/clock.h"
#include "catalog/commit_log.h"

namespace firn {

/// Bounds what a server is still doing, and will ever start.
struct Activity {
  CommitNumber oldest_snapshot = 0;
  int64_t busy_since = 0;  ///< No running statement or open transaction began earlier.
  FIRN_FIELDS(oldest_snapshot, busy_since)

  void Include(const Activity& other);
};

struct LeaseRecord {
  Uuid id;
  int64_t expires = 0;
  Activity activity;
  FIRN_FIELDS(id, expires, activity)
};

class Lease;

/// Counts as activity on a lease for as long as it lives.
class Pin {
 public:
  explicit Pin(Lease& lease);
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

  Uuid lease_id() const { return lease_id_; }

 private:
  Lease& lease_;
  Uuid lease_id_;
  std::list<Activity>::iterator place_;
};

/// A server's presence in an account. A lease holds for as long as its record exists: running out of time
/// only allows another server to revoke it. So clocks decide when a server loses its work, never whether that
/// is safe. Safe to call from any thread.
class Lease {
 public:
  Lease(Metastore& store, Keys keys, const Clock& clock, CommitLog& log, int64_t duration);
  ~Lease();

  /// Publishes the server's activity. If the lease was revoked, takes a new one under another id.
  void Renew();
  /// Renews first if the lease may have been revoked. Take the pin before reading what it is to protect.
  std::unique_ptr<Pin> TakePin();

  /// Throws errors::kConflict if the lease `id` was revoked.
  void Check(KeyValueReader& reader, Uuid id) const;
  /// Whether the lease `id` holds. Revokes it if it is another server's and has run out.
  bool HoldsOrRevoke(KeyValueWriter& writer, Uuid id);
  /// Whether the lease `id` exists and need not be revoked.
  bool IsCurrent(KeyValueReader& reader, Uuid id);
  /// Revokes the leases that have run out, and gives the activity of all the others.
  Activity AllActivity();

 private:
  friend class Pin;

  bool Lapsed(const LeaseRecord& record);

  Metastore& store_;
  const Keys keys_;
  const Clock& clock_;
  CommitLog& log_;
  const int64_t duration_;
  std::mutex renewing_;
  std::mutex mutex_;
  Uuid id_;
  int64_t expires_ = 0;
  std::list<Activity> pins_;
};

}  // namespace firn
