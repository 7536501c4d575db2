#include "protocol/stage_routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error_codes.h"
#include "base/serial.h"
#include "services/loading/stage_files.h"

namespace firn {
namespace {

constexpr std::string_view kStagePurpose = "stage";
constexpr std::string_view kLocation = "stage/files/";
constexpr const char* kDigestHeader = "x-goog-meta-sfc-digest";
constexpr int64_t kPermitSeconds = 6 * 3600;
constexpr size_t kMaxDigestBytes = 128;
// Above this size a driver would turn to an upload in several requests.
constexpr int64_t kOneRequestBytes = int64_t{1} << 40;

/// What a token lets its bearer do.
struct Permit {
  uint64_t stage = 0;
  std::string folder;
  bool upload = false;
  bool overwrite = false;
  /// The one URL stands for a wildcard, so each upload to it is a new file.
  bool invent_names = false;
  FIRN_FIELDS(stage, folder, upload, overwrite, invent_names)
};

/// Python before 5, Go and JDBC send a bearer token only over HTTPS; the others cannot ask for a URL per
/// file.
bool NeedsSignedUrls(const ClientInfo& client) {
  if (client.app_id == "PythonConnector") return std::strtol(client.version.c_str(), nullptr, 10) < 5;
  return client.app_id == "Go" || client.app_id == "JDBC" || client.app_id == "PythonSnowpark" ||
         client.app_id == "SnowSQL";
}

/// The name under which a client that uses signed URLs means to upload.
std::string UploadName(std::string_view local_path, const ClientInfo& client) {
  std::string_view name = local_path.substr(local_path.find_last_of("/\\") + 1);
  // Go asks again with the file's name appended to the wildcard.
  const size_t wildcard = name.find_last_of("*?");
  if (client.app_id == "Go" && wildcard != std::string_view::npos && wildcard + 1 < name.size()) {
    name.remove_prefix(wildcard + 1);
  }
  return std::string(name);
}

class StageEndpoint {
 public:
  StageEndpoint(Deployment& deployment, const UrlSigner& signer) : deployment_(deployment), signer_(signer) {}

  HttpResponse operator()(const HttpRequest& request) const {
    const Permit permit = Authorize(request);
    try {
      return request.method == "PUT" ? Receive(request, permit) : Send(request, permit);
    } catch (const Error& error) {
      if (error.code() != errors::kInvalidArgument.code) throw;
      throw HttpError(422, error.what());
    }
  }

 private:
  /// Drivers take 400 to mean that a URL has expired, and 401 a token.
  Permit Authorize(const HttpRequest& request) const {
    constexpr std::string_view kScheme = "Bearer ";
    const std::optional<std::string_view> in_url = request.Parameter("token");
    const std::string_view header = request.Header("Authorization").value_or("");
    const std::string_view token =
        in_url.value_or(header.starts_with(kScheme) ? header.substr(kScheme.size()) : "");
    const std::optional<std::string> claim = signer_.Verify(kStagePurpose, token);
    if (!claim) throw HttpError(in_url ? 400 : 401, "The token is not valid, or has expired.");
    return Deserialize<Permit>(*claim);
  }

  HttpResponse Receive(const HttpRequest& request, const Permit& permit) const {
    if (!permit.upload) throw HttpError(403, "The token is for downloads only.");
    const std::string name =
        permit.invent_names ? Uuid::Random().ToString() : std::string(*request.Parameter("name"));
    StageFiles(deployment_.store(), permit.stage)
        .Add({.path = permit.folder + name,
              .modified = deployment_.clock().Now(),
              .digest = std::string(request.Header(kDigestHeader).value_or("").substr(0, kMaxDigestBytes))},
             permit.overwrite, request.read_body);
    return {};
  }

  HttpResponse Send(const HttpRequest& request, const Permit& permit) const {
    // An uploader may learn that a file exists, but not read it.
    std::optional<StagedFile> file;
    if (!permit.upload || request.method == "HEAD") {
      file = StageFiles(deployment_.store(), permit.stage)
                 .Find(permit.folder + std::string(*request.Parameter("name")));
    }
    if (!file) return HttpResponse::Text(404, "No such file.");

    HttpResponse response{
        .headers = {{"Content-Type", "application/octet-stream"}, {"Accept-Ranges", "bytes"}}};
    if (!file->digest.empty()) response.headers.emplace_back(kDigestHeader, file->digest);
    ByteRange range{0, file->bytes};
    if (const auto header = request.Header("Range"); header && file->bytes > 0) {
      range = ParseRange(*header, file->bytes);
      response.status = 206;
      response.headers.emplace_back(
          "Content-Range",
          fmt::format("bytes {}-{}/{}", range.offset, range.offset + range.length - 1, file->bytes));
    }
    response.stream_bytes = range.length;
    response.stream = [&store = deployment_.store(), key = file->key, range](std::span<char> buffer) mutable {
      const uint64_t count = std::min<uint64_t>(buffer.size(), range.length);
      if (count > 0) store.Read(key, {range.offset, count}).copy(buffer.data(), count);
      range = {range.offset + count, range.length - count};
      return count;
    };
    return response;
  }

  /// `bytes=first-last` or `bytes=first-`.
  static ByteRange ParseRange(std::string_view header, uint64_t size) {
    constexpr std::string_view kUnit = "bytes=";
    const size_t dash = header.find('-');
    const auto read = [](std::string_view digits, uint64_t& number) {
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
      return error == std::errc() && end == digits.end();
    };
    uint64_t first = 0;
    uint64_t last = size - 1;
    if (!header.starts_with(kUnit) || dash == std::string_view::npos ||
        !read(header.substr(kUnit.size(), dash - kUnit.size()), first) ||
        (dash + 1 < header.size() && !read(header.substr(dash + 1), last)) || first > last || first >= size) {
      throw HttpError(416, "The range is not within the file.");
    }
    return {first, std::min(last, size - 1) + 1 - first};
  }

  Deployment& deployment_;
  const UrlSigner& signer_;
};

}  // namespace

void AddStageRoutes(HttpRouter& router, Deployment& deployment, const UrlSigner& signer) {
  for (const char* method : {"PUT", "GET", "HEAD"}) {
    router.Add(method, fmt::format("/{}{{name...}}", kLocation), StageEndpoint(deployment, signer));
  }
}

nlohmann::json TransferReply(const FileTransfer& transfer, const ClientInfo& client, std::string_view origin,
                             const UrlSigner& signer) {
  using nlohmann::json;
  const bool signed_urls = NeedsSignedUrls(client);
  const std::string upload_name = UploadName(transfer.local_path, client);
  const bool wildcard = upload_name.empty() || upload_name.find_first_of("*?") != std::string::npos;
  const Permit permit{transfer.stage, transfer.folder, transfer.upload, transfer.overwrite,
                      signed_urls && wildcard};
  const std::string token = signer.Sign(kStagePurpose, Serialize(permit), kPermitSeconds);
  const auto url_of = [&](std::string_view name) -> json {
    if (!signed_urls) return nullptr;
    return fmt::format("{}/{}{}?token={}", origin, kLocation, PercentEncode(name, "/"), token);
  };

  json stage = {{"locationType", "GCS"},
                {"location", kLocation},
                {"path", kLocation.substr(kLocation.find('/') + 1)},
                {"region", "local"},
                {"creds", signed_urls ? json::object() : json{{"GCS_ACCESS_TOKEN", token}}},
                {"isClientSideEncrypted", false},
                {"storageAccount", nullptr},
                {"endPoint", signed_urls ? origin.substr(origin.find("//") + 2) : origin},
                {"presignedUrl", transfer.upload ? url_of(upload_name.empty() ? "*" : upload_name) : json()}};
  json data = {{"command", transfer.upload ? "UPLOAD" : "DOWNLOAD"},
               {"parallel", transfer.parallel},
               {"threshold", kOneRequestBytes},
               {"encryptionMaterial", nullptr},
               {"stageInfo", std::move(stage)}};
  if (transfer.upload) {
    data["src_locations"] = json::array({transfer.local_path});
    data["autoCompress"] = transfer.auto_compress;
    data["sourceCompression"] = transfer.source_compression;
    data["overwrite"] = transfer.overwrite;
  } else {
    data["src_locations"] = transfer.names;
    data["localLocation"] = transfer.local_path;
    json& urls = data["presignedUrls"] = json::array();
    for (const std::string& name : transfer.names) urls.push_back(url_of(name));
  }
  return data;
}

}  // namespace firn
