#pragma once

#include "protocol/http.h"
#include "services/deployment.h"

namespace firn {

/// The route that `firn worker --join` calls. A refusal is a 403 with the reason as its text; a fault that
/// may pass is a 503. `deployment` must outlive the router.
void AddWorkerRoutes(HttpRouter& router, Deployment& deployment);

}  // namespace firn
