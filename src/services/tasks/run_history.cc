#include "services/tasks/run_history.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "catalog/records.h"

namespace firn {
namespace {

constexpr int64_t kTaskHistoryNanos = 7 * kNanosPerDay;
constexpr size_t kRunsInAPage = 500;

struct FailureStreak {
  int64_t resumed_at = 0;
  int64_t failures = 0;
  FIRN_FIELDS(resumed_at, failures)
};

std::string RunKey(int64_t time, std::string_view rest = {}) {
  return fmt::format("run/{:019}/{}", std::max<int64_t>(time, 0), rest);
}

}  // namespace

void TaskRunHistory::Put(const TaskRunRecord& run) const {
  const KeyValue record{RunKey(run.scheduled, run.id.ToString()), EncodeRecord(run)};
  records_.Put({&record, 1}, Durability::kLazy);
}

std::vector<TaskRunRecord> TaskRunHistory::List(int64_t now, int64_t from, int64_t until, size_t limit,
                                                FunctionRef<bool(const TaskRunRecord&)> keep) const {
  std::vector<TaskRunRecord> runs;
  KeyRange range{RunKey(std::max(from, now - kTaskHistoryNanos)), RunKey(until, "~")};
  while (range.begin < range.end) {
    const std::vector<KeyValue> page = records_.ScanRange(range, kRunsInAPage, ScanOrder::kDescending);
    for (const KeyValue& entry : page) {
      auto run = DecodeRecord<TaskRunRecord>(entry.value);
      if (run.state == TaskRunRecord::State::kExecuting && run.deadline < now) {
        run.state = TaskRunRecord::State::kFailed;
        run.error_code = errors::kInternal.code;
        run.error_message = "The task's server stopped before recording its end. It may have committed.";
      }
      if (runs.size() < limit && keep(run)) runs.push_back(std::move(run));
    }
    if (page.size() < kRunsInAPage || runs.size() == limit) break;
    range.end = page.back().key;
  }
  return runs;
}

void TaskRunHistory::Expire(int64_t now) const {
  records_.DeleteRange({RunKey(0), RunKey(now - kTaskHistoryNanos)}, Durability::kLazy);
}

int64_t TaskRunHistory::CountFailures(ObjectId root, int64_t resumed_at, bool failed) const {
  int64_t failures = 0;
  records_.Update(
      fmt::format("failures/{}", root), Durability::kLazy, [&](std::optional<std::string>& stored) {
        const FailureStreak streak = DecodeIfAny<FailureStreak>(stored).value_or(FailureStreak());
        failures = !failed ? 0 : streak.resumed_at == resumed_at ? streak.failures + 1 : 1;
        stored = failed ? std::optional(EncodeRecord(FailureStreak{resumed_at, failures})) : std::nullopt;
      });
  return failures;
}

}  // namespace firn
