#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/uuid.h"
#include "catalog/object.h"
#include "catalog/record_store.h"

namespace firn {

inline constexpr int64_t kMeteredHourNanos = 3600 * kNanosPerSecond;

/// What one warehouse used in one hour.
struct MeteredHour {
  int64_t start = 0;
  ObjectId warehouse = 0;
  std::string name;
  int64_t worker_nanos = 0;
  FIRN_FIELDS(start, warehouse, name, worker_nanos)
};

/// Counts the time that workers are up, and keeps the counts in the metastore for a year. A crash loses the
/// last ten seconds at most. Safe to call from any thread.
class Meter {
 public:
  /// `clock` must outlive this.
  Meter(RecordStore records, const Clock& clock) : records_(std::move(records)), clock_(clock) {}

  /// Says how many workers this server keeps for the warehouse from now on. Call it often while any are up.
  void Note(ObjectId warehouse, const std::string& name, size_t workers);
  /// The counts of all servers, added up, in order of time.
  std::vector<MeteredHour> Read();

 private:
  struct Running {
    std::string name;
    size_t workers = 0;
    int64_t counted_until = 0;
  };

  void Count(int64_t now);
  void Store(int64_t now);

  const RecordStore records_;
  const Clock& clock_;
  /// Part of each key, so that no two processes write one record.
  const Uuid writer_ = Uuid::Random();

  std::mutex mutex_;
  std::map<ObjectId, Running> running_;
  std::map<std::string, MeteredHour> hours_;  // By key: those that may still grow, or are not yet stored.
  int64_t stored_ = 0;
};

}  // namespace firn
