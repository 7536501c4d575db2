#include "protocol/result_chunks.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "base/ascii.h"
#include "base/serial.h"
#include "data/binary_encoding.h"
#include "results/arrow_encoding.h"
#include "results/chunks.h"
#include "results/json_encoding.h"

namespace firn {
namespace {

constexpr std::string_view kPurpose = "chunk";
constexpr int64_t kUrlSeconds = 6 * 3600;
constexpr size_t kFirstChunkBytes = size_t{1} << 20;
constexpr size_t kMaxChunkBytes = size_t{16} << 20;

/// Each client that reads Arrow, with the parameter by which it can ask for JSON.
constexpr auto kArrowClients = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PythonConnector", "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT"},
    {"PythonSnowpark", "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT"},
    {"Go", "GO_QUERY_RESULT_FORMAT"},
    {"JDBC", "JDBC_QUERY_RESULT_FORMAT"},
    {"ODBC", "ODBC_QUERY_RESULT_FORMAT"},
});

/// What a chunk's URL says.
struct ChunkClaim {
  Uuid query;
  RowRange range;
  ResultFormat format = ResultFormat::kJson;
  ArrowLayout layout;
  FIRN_FIELDS(query, range, format, layout)

  std::string Encode(const ResultSet& result) const {
    if (format == ResultFormat::kArrow) return EncodeArrow(result, range, layout);
    std::string rows;
    AppendJsonRows(result, range, rows);
    return rows;
  }
};

/// Python 5 picks a NUMBER's width for each JSON chunk, then reads all by the first's, and so gives wrong
/// values where only some chunks need more than int64.
bool WouldMisreadJson(const ResultSet& result, const ClientInfo& client) {
  return client.app_id == "PythonConnector" && std::strtol(client.version.c_str(), nullptr, 10) >= 5 &&
         !ArrowLayout::Of(result).wide_columns.empty() &&
         CutIntoChunks(result, kFirstChunkBytes, kMaxChunkBytes).size() > 1;
}

}  // namespace

ResultFormat ChooseFormat(const StatementResult& result, const ClientInfo& client) {
  if (result.type != StatementType::kSelect && result.type != StatementType::kExplain) {
    return ResultFormat::kJson;
  }
  for (const auto& [app_id, parameter] : kArrowClients) {
    if (app_id == client.app_id && !EqualsIgnoringCase(result.session.parameters.Get(parameter), "JSON")) {
      return ResultFormat::kArrow;
    }
  }
  return WouldMisreadJson(result.rows, client) ? ResultFormat::kArrow : ResultFormat::kJson;
}

Delivery Deliver(const Query& query, ResultFormat format, std::string_view origin, const UrlSigner& signer) {
  const ResultSet& result = query.result().rows;
  const std::vector<Chunk> chunks = CutIntoChunks(result, kFirstChunkBytes, kMaxChunkBytes);
  Delivery delivery{format};
  ChunkClaim claim{query.id(), chunks.front().range, format};
  if (claim.range.rows == 0) return delivery;

  if (format == ResultFormat::kArrow) {
    claim.layout = ArrowLayout::Of(result);
    EncodeBase64(claim.Encode(result), delivery.first_rows);
  } else {
    delivery.first_rows = claim.Encode(result);
  }
  for (const Chunk& chunk : std::span(chunks).subspan(1)) {
    claim.range = chunk.range;
    const std::string token = signer.Sign(kPurpose, Serialize(claim), kUrlSeconds);
    delivery.chunks.push_back({fmt::format("{}/chunks/{}", origin, token), chunk.range.rows, chunk.bytes});
  }
  return delivery;
}

void AddChunkRoute(HttpRouter& router, Deployment& deployment, const UrlSigner& signer) {
  router.Add("GET", "/chunks/{token}", [&deployment, &signer](const HttpRequest& request) {
    const std::optional<std::string> signed_claim = signer.Verify(kPurpose, *request.Parameter("token"));
    if (!signed_claim) throw HttpError(403, "The URL is not valid, or has expired.");
    const auto claim = Deserialize<ChunkClaim>(*signed_claim);
    const std::shared_ptr<Query> query = deployment.FindQuery(claim.query);
    if (!query) throw HttpError(410, "The result is no longer kept. Run the query again.");
    return HttpResponse{.headers = {{"Content-Type", "application/octet-stream"}},
                        .body = claim.Encode(query->result().rows)};
  });
}

}  // namespace firn
