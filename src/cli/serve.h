#pragma once

#include "protocol/http_server.h"
#include "services/deployment.h"

namespace firn {

/// `firn serve`: runs until SIGTERM or SIGINT, and returns the exit status. Call it before any thread starts.
int Serve(const DeploymentOptions& options, const HttpServerOptions& http);

}  // namespace firn
