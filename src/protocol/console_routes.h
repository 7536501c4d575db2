#pragma once

#include "protocol/http.h"

namespace firn {

/// Serves the console's files, from `console/` beside the program or from its package's share/firn/console/.
void AddConsoleRoutes(HttpRouter& router);

}  // namespace firn
