#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "catalog/catalog.h"
#include "services/history/query_record.h"
#include "storage/object_store.h"

namespace firn {

inline constexpr int64_t kResultNanos = kNanosPerDay;
inline constexpr int64_t kHistoryNanos = 7 * kNanosPerDay;

/// The RecordStore of what a backup leaves out: results, and statements that have not ended.
inline constexpr std::string_view kResultRecords = "results";

/// What the keys of all the objects that a statement stores for its result start with.
std::string ResultKeyPrefix(Uuid query, int64_t start_time);

/// How history and results lie in the metastore and the object store. Safe to call from any thread.
///
/// Keys start with a time or a day, so that they expire by ranges. A statement's objects are kept for a day
/// after the last statement that was running to write them, or that gave them as its result.
class HistoryStore {
 public:
  /// Records that are written in one go.
  struct Writes {
    std::vector<KeyValue> history;
    std::vector<KeyValue> results;
  };

  HistoryStore(Catalog& catalog, ObjectStore& objects)
      : history_(catalog.Records("history")), results_(catalog.Records(kResultRecords)), objects_(objects) {}

  static void AddRunning(const QueryRecord& record, Writes& writes);
  /// `result` may be null. One with many inline rows puts them in the object store at once.
  void AddEnded(const QueryRecord& record, const StatementResult* result, Writes& writes) const;
  static void AddReuse(const std::string& key, const QueryRecord& record, Writes& writes);
  /// Waits for no flush.
  void Write(const Writes& writes) const;
  /// Call it once the statement's end is written.
  void ForgetRunning(Uuid id) const;

  /// Of a statement that is running or has ended.
  std::optional<QueryRecord> Find(Uuid id, int64_t now) const;
  std::optional<StatementResult> ResultOf(const QueryRecord& record) const;
  std::optional<Uuid> FindForReuse(const std::string& key, int64_t now) const;
  /// Some of these may have ended since.
  std::vector<QueryRecord> Running() const;
  /// Visits those that ended from `from` to `until`, latest first, while `visit` gives true.
  void ForEachEnded(int64_t from, int64_t until, FunctionRef<bool(QueryRecord)> visit) const;

  /// Leaves word for the server that runs the statement.
  void AskToCancel(Uuid id) const;
  std::vector<Uuid> AskedToCancel() const;

  void Expire(int64_t now) const;

 private:
  void ExpireObjects(int64_t now) const;

  RecordStore history_;
  RecordStore results_;
  ObjectStore& objects_;
};

}  // namespace firn
