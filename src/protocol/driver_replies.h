#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "protocol/http.h"
#include "protocol/json_body.h"
#include "protocol/url_signer.h"
#include "services/deployment.h"

/// Writes what drivers expect. Every reply, a failure too, is HTTP 200 with a JSON envelope: drivers answer
/// most other statuses by trying again.
namespace firn {

// The SQL API's replies have these parts too.
std::string CodeOf(const Error& error);
Json RowType(const std::vector<ResultColumn>& columns);
Json DmlStats(const DmlCounts& counts);

/// Success, with nothing to say.
HttpResponse EmptyReply();
HttpResponse ErrorReply(const Error& error, std::optional<Uuid> query = std::nullopt);

HttpResponse LoginReply(const SessionTicket& ticket);
HttpResponse RenewalReply(const SessionTicket& ticket);

/// Tells the client where to poll, and how far the query has come.
HttpResponse PendingReply(const Query& query, bool async);

/// Who a result goes to.
struct Recipient {
  const ClientInfo& client;
  std::string_view origin;                       ///< As in HttpRequest.
  std::span<const SessionParameter> parameters;  ///< Those that it must be told of.
};
/// `public_store` is null if clients cannot reach the object store. Requires: `query` has succeeded.
HttpResponse ResultReply(const Query& query, const Recipient& recipient, const UrlSigner& signer,
                         ObjectStore* public_store);

/// For monitoring. `query` is null if there is no such query.
HttpResponse StatusReply(const Query* query, int64_t now);

}  // namespace firn
