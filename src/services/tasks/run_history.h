#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace firn {

/// One attempt at one task. Stored: add fields only at the end.
struct TaskRunRecord {
  enum class State : uint8_t { kExecuting, kSucceeded, kFailed, kSkipped, kCancelled, kScheduled };

  Uuid id = Uuid::Random();
  Uuid graph_run;
  ObjectId task = 0;
  ObjectId root = 0;
  ObjectId owner = 0;
  std::string name;
  std::string database;
  std::string schema;
  std::string text;
  std::string condition;
  std::string config;
  std::string scheduled_from;
  uint64_t graph_version = 0;
  int64_t attempt = 1;
  int64_t graph_time = 0;  ///< When its root was due.
  int64_t scheduled = 0;
  int64_t started = 0;
  int64_t deadline = 0;  ///< If it is still executing then, its server has stopped.
  int64_t completed = 0;
  std::optional<int64_t> next_scheduled;
  State state = State::kExecuting;
  std::string query_id;
  int error_code = 0;
  std::string error_message;
  std::optional<std::string> return_value;
  FIRN_FIELDS(id, graph_run, task, root, owner, name, database, schema, text, condition, config,
              scheduled_from, graph_version, attempt, graph_time, scheduled, started, deadline, completed,
              next_scheduled, state, query_id, error_code, error_message, return_value)
};

/// The runs of an account's tasks in the last seven days, as all its servers see them.
class TaskRunHistory {
 public:
  explicit TaskRunHistory(Catalog& catalog) : records_(catalog.Records("task_runs")) {}

  /// Adds a run, or brings it up to date.
  void Put(const TaskRunRecord& run) const;
  /// The last `limit` that `keep` accepts of those scheduled from `from` to `until`, the latest first.
  std::vector<TaskRunRecord> List(int64_t now, int64_t from, int64_t until, size_t limit,
                                  FunctionRef<bool(const TaskRunRecord&)> keep) const;
  void Expire(int64_t now) const;

  /// Notes how a scheduled run of a graph ended, and gives how many have failed in a row since `resumed_at`.
  int64_t CountFailures(ObjectId root, int64_t resumed_at, bool failed) const;

 private:
  const RecordStore records_;
};

}  // namespace firn
