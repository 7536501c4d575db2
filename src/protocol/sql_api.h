#pragma once

#include <atomic>

#include "protocol/http.h"
#include "services/deployment.h"

namespace firn {

/// The SQL API, under /api/v2/statements. It has no login: each call carries a bearer token, and each request
/// runs in a session of its own. Requests are canceled once `draining` is set. The arguments must outlive the
/// router.
void AddSqlApiRoutes(HttpRouter& router, Deployment& deployment, const std::atomic<bool>& draining);

}  // namespace firn
