#pragma once

#include <atomic>

#include "protocol/json_body.h"
#include "services/deployment.h"

namespace firn {

/// Throws if the request has no bearer token, or one of a type that is not built.
Credentials ReadBearer(const HttpRequest& request);

HttpResponse ApiReply(int status, const Json& body);
/// Adds the error's code, state and message to `body`.
HttpResponse ApiFailure(int status, const Error& error, Json body = Json::object());

/// The SQL API, under /api/v2/statements. It has no login: each call carries a bearer token, and each request
/// runs in a session of its own. Requests are canceled once `draining` is set. The arguments must outlive the
/// router.
void AddSqlApiRoutes(HttpRouter& router, Deployment& deployment, const std::atomic<bool>& draining);

}  // namespace firn
