#pragma once

#include "protocol/http.h"
#include "services/deployment.h"

namespace firn {

/// Lets a test steer time and upkeep. They ask for no login, so only DeploymentOptions::test_controls adds
/// them.
///
///     POST /test/clock?seconds=N    moves the clock forward
///     POST /test/upkeep/pause       also /resume
///     POST /test/upkeep/run         answers once it is done; 409 if it is another server's turn
void AddTestRoutes(HttpRouter& router, Deployment& deployment);

}  // namespace firn
