#include <vector>

#include "services/background/scheduler.h"
#include "services/loading/pipes.h"
#include "services/tasks/graph_run.h"

namespace firn {

std::span<const ScheduledKind> ScheduledKinds() {
  static const std::vector<ScheduledKind> kKinds = {
      {ObjectKind::kTask, TaskDue, RunDueTask},
      PipeSchedule(),
  };
  return kKinds;
}

}  // namespace firn
