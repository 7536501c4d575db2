#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/http.h"
#include "protocol/url_signer.h"
#include "services/result_format.h"
#include "services/statement_result.h"
#include "storage/object_store.h"

/// How a result's rows reach a driver: the first in the reply, and the rest in chunks that it downloads, with
/// no session, from signed URLs. A URL is the object store's own if that holds the chunk in the form that the
/// driver needs. Otherwise it is Firn's, which encodes the chunk when it is asked for.
namespace firn {

struct ChunkLink {
  std::string url;
  size_t rows = 0;
  size_t bytes = 0;
};

struct Delivery {
  ResultFormat format = ResultFormat::kJson;
  /// JSON rows without outer brackets, or an Arrow stream in base64. Empty if the reply has no rows.
  std::string first_rows;
  std::vector<ChunkLink> chunks;
};

/// `origin` is HttpRequest's. `public_store` is null if clients cannot reach the object store.
Delivery Deliver(const StatementResult& result, const ClientInfo& client, std::string_view origin,
                 const UrlSigner& signer, ObjectStore* public_store);

/// `store` and `signer` must outlive the router.
void AddChunkRoute(HttpRouter& router, ObjectStore& store, const UrlSigner& signer);

}  // namespace firn
