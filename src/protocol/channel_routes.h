#pragma once

#include "protocol/http.h"
#include "services/deployment.h"

namespace firn {

/// Row channels, at the paths of Snowpipe Streaming's REST API. An append is committed before it is answered.
/// `deployment` must outlive `router`.
void AddChannelRoutes(HttpRouter& router, Deployment& deployment);

}  // namespace firn
