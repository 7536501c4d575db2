#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "protocol/http.h"
#include "protocol/url_signer.h"
#include "services/deployment.h"
#include "services/loading/file_transfer.h"

/// PUT and GET. To drivers a stage is a Google Cloud Storage bucket whose endpoint is this server. They get a
/// signed URL or a bearer token, whichever they can use over plain HTTP, good for one folder of one stage.
namespace firn {

/// `deployment` and `signer` must outlive the router.
void AddStageRoutes(HttpRouter& router, Deployment& deployment, const UrlSigner& signer);

/// The members of a reply's `data` that tell `client` how to do the transfer. `origin` is HttpRequest's.
nlohmann::json TransferReply(const FileTransfer& transfer, const ClientInfo& client, std::string_view origin,
                             const UrlSigner& signer);

}  // namespace firn
