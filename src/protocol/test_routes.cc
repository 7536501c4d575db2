#include "protocol/test_routes.h"

#include <charconv>
#include <cstdint>

#include "services/account.h"
#include "services/upkeep/upkeep.h"

namespace firn {

void AddTestRoutes(HttpRouter& router, Deployment& deployment) {
  router.Add("POST", "/test/clock", [&deployment](const HttpRequest& request) {
    const std::string_view text = request.Parameter("seconds").value_or("");
    int32_t seconds = 0;
    if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds <= 0) {
      throw HttpError(400, "seconds must be a positive integer");
    }
    deployment.clock().Advance(seconds * kNanosPerSecond);
    return HttpResponse::Text(200, "ok\n");
  });
  router.Add("POST", "/test/schedules", [&deployment](const HttpRequest&) {
    deployment.account().scheduler().RunDue();
    return HttpResponse::Text(200, "ok\n");
  });
  router.Add("POST", "/test/upkeep/{action}", [&deployment](const HttpRequest& request) {
    const std::string_view action = request.Parameter("action").value_or("");
    if (action == "pause" || action == "resume") {
      deployment.upkeep().SetPaused(action == "pause");
    } else if (action != "run") {
      throw HttpError(404, "The actions are pause, resume and run.");
    } else if (!deployment.upkeep().RunNow()) {
      throw HttpError(409, "It is another server's turn.");
    }
    return HttpResponse::Text(200, "ok\n");
  });
}

}  // namespace firn
