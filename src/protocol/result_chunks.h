#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/http.h"
#include "protocol/url_signer.h"
#include "services/deployment.h"

/// How a result's rows reach a driver: the first in the reply, and the rest in chunks that it downloads, with
/// no session, from signed URLs. A chunk is encoded when it is asked for.
namespace firn {

enum class ResultFormat : uint8_t { kJson, kArrow };

/// Arrow where the client reads it, has not asked for JSON, and expects it for this kind of statement.
ResultFormat ChooseFormat(const StatementResult& result, const ClientInfo& client);

struct ChunkLink {
  std::string url;
  size_t rows = 0;
  size_t bytes = 0;
};

struct Delivery {
  ResultFormat format = ResultFormat::kJson;
  /// JSON rows without outer brackets, or an Arrow stream in base64. Empty if the result has no rows.
  std::string first_rows;
  std::vector<ChunkLink> chunks;
};

/// Requires: `query` has succeeded. `origin` is HttpRequest's.
Delivery Deliver(const Query& query, ResultFormat format, std::string_view origin, const UrlSigner& signer);

/// `deployment` and `signer` must outlive the router.
void AddChunkRoute(HttpRouter& router, Deployment& deployment, const UrlSigner& signer);

}  // namespace firn
