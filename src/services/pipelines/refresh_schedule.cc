#include "services/pipelines/refresh_schedule.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/changes/materialization.h"
#include "services/background/owner_session.h"
#include "services/pipelines/refresh.h"
#include "services/pipelines/refresh_options.h"

namespace firn {
namespace {

constexpr char kScheduledTag[] = "scheduled refresh";
constexpr int kFailuresThatSuspend = 5;
/// A materialized view is right whenever it is read, so refreshing it more often would only make small files.
constexpr int64_t kViewRestNanos = 60 * kNanosPerSecond;

/// Whether it, or a dynamic table that its refresh would take in, is suspended.
bool IsHeldBack(const Snapshot& snapshot, const Object& table, int depth = 0) {
  constexpr int kDeepestChain = 100;
  if (SuspendedSince(table)) return true;
  return table.kind == ObjectKind::kDynamicTable && depth < kDeepestChain &&
         std::ranges::any_of(
             table.holds,
             [&](const HistoryHold& hold) {
               const ObjectPtr input = snapshot.Find(hold.table);
               return input && input->kind == ObjectKind::kDynamicTable && !StandsAlone(*input) &&
                      IsHeldBack(snapshot, *input, depth + 1);
             });
}

bool IsBehind(const Snapshot& snapshot, const Object& view) {
  return std::ranges::any_of(view.holds, [&](const HistoryHold& hold) {
    return !snapshot.Find(hold.table) || snapshot.Version(hold.table)->point().commit > hold.from;
  });
}

/// Any success or RESUME alters the table, so these are in a row.
int FailuresSinceAltered(const RefreshHistory& history, const Object& table) {
  return static_cast<int>(
      std::ranges::count_if(history.Since(table.altered.time), [&](const RefreshRecord& refresh) {
        return refresh.table == table.id && refresh.error_code != 0 && refresh.trigger == "SCHEDULED";
      }));
}

}  // namespace

std::optional<int64_t> RefreshDue(Account& /*account*/, const Snapshot& snapshot, const Object& table,
                                  int64_t last) {
  const std::optional<int64_t> data_time = changes::Materialization::Of(table).data_time;
  int64_t rest = kViewRestNanos;
  if (table.kind == ObjectKind::kDynamicTable) {
    const std::optional<int64_t> lag = TargetLagSeconds(table);
    if (!lag) return std::nullopt;
    // The other half is for the refresh to run in.
    rest = *lag * kNanosPerSecond / 2;
  } else if (data_time && !IsBehind(snapshot, table)) {
    return std::nullopt;
  }
  const int64_t now = snapshot.point().time;
  if (now < std::max(last, data_time.value_or(table.created.time)) + rest || IsHeldBack(snapshot, table))
    return std::nullopt;
  return now;
}

void RunScheduledRefresh(Account& account, const Object& table, int64_t /*due*/) {
  OwnerSession session(account, table, RefreshProperty(table, kRefreshWarehouse),
                       {{"QUERY_TAG", kScheduledTag}});
  const std::string alter =
      fmt::format("ALTER {} {} ", KindName(table.kind), ast::Name{{table.name}}.ToString());
  const std::shared_ptr<Query> query = session.Run({.text = alter + "REFRESH"});
  if (query->state() != QueryState::kFailed) return;
  const RefreshHistory history(account.catalog());
  history.Add({FailedRefresh(table, *query, "SCHEDULED", query->error(), query->end_time())});
  if (FailuresSinceAltered(history, table) >= kFailuresThatSuspend) session.Run({.text = alter + "SUSPEND"});
}

bool IsScheduledRefresh(const StatementContext& context) {
  return context.session().user() == kSystemUser && context.settings().Get("QUERY_TAG", "") == kScheduledTag;
}

}  // namespace firn
