#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "services/tasks/run_history.h"
#include "services/tasks/task.h"

namespace firn {

class Account;

/// What the statements of a task may know, and set, of its run.
struct TaskRun {
  TaskRunRecord& record;
  std::string root_name;
  std::map<std::string, std::optional<std::string>, std::less<>> predecessor_values;
};

struct GraphOutcome {
  Uuid id;
  bool skipped = false;
  std::optional<Error> error;  ///< Of the first task that failed for good.
};

/// Runs `root`, started or not, and the started tasks that follow it, one at a time. Requires: it is the
/// root's turn; see Scheduler.
GraphOutcome RunGraph(Account& account, ObjectId root, const Cancellation& cancellation);

/// The run that a started root has coming, in state kScheduled. None for other tasks.
std::optional<TaskRunRecord> NextRun(const Snapshot& snapshot, const DecodedTask& task);

// For ScheduledKind.
std::optional<int64_t> TaskDue(Account& account, const Snapshot& snapshot, const Object& object,
                               int64_t last);
void RunDueTask(Account& account, const Object& object, int64_t due);

}  // namespace firn
