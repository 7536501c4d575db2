#include <vector>

#include "services/background/scheduler.h"
#include "services/tasks/graph_run.h"

namespace firn {

std::span<const ScheduledKind> ScheduledKinds() {
  static const std::vector<ScheduledKind> kKinds = {
      {ObjectKind::kTask, TaskDue, RunDueTask},
  };
  return kKinds;
}

}  // namespace firn
