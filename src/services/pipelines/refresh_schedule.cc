#include "services/pipelines/refresh_schedule.h"

#include "services/statement_context.h"

namespace firn {

bool IsScheduledRefresh(const StatementContext& context) {
  return context.session().user() == "SYSTEM" &&
         context.settings().Get("QUERY_TAG", "") == "scheduled refresh";
}

}  // namespace firn
