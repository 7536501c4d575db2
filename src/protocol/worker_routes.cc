#include "protocol/worker_routes.h"

#include "base/error_codes.h"
#include "services/account.h"
#include "services/warehouses/joining.h"

namespace firn {
namespace {

constexpr size_t kMostRequestBytes = 4096;

}  // namespace

void AddWorkerRoutes(HttpRouter& router, Deployment& deployment) {
  router.Add("POST", std::string(kJoinPath), [&deployment](const HttpRequest& request) {
    const std::string body = request.ReadBody(kMostRequestBytes);
    try {
      return HttpResponse{.headers = {{"Content-Type", "application/octet-stream"}},
                          .body = deployment.account().warehouses().Join(body, request.client_address)};
    } catch (const Error& error) {
      return HttpResponse::Text(error.code() == errors::kConfiguration.code ? 403 : 503, error.what());
    }
  });
}

}  // namespace firn
