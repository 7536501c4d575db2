#include <vector>

#include "services/background/scheduler.h"
#include "services/loading/pipes.h"
#include "services/pipelines/refresh_schedule.h"
#include "services/tasks/graph_run.h"

namespace firn {

std::span<const ScheduledKind> ScheduledKinds() {
  static const std::vector<ScheduledKind> kKinds = {
      {ObjectKind::kTask, TaskDue, RunDueTask},
      PipeSchedule(),
      {ObjectKind::kDynamicTable, RefreshDue, RunScheduledRefresh},
      {ObjectKind::kMaterializedView, RefreshDue, RunScheduledRefresh},
  };
  return kKinds;
}

}  // namespace firn
