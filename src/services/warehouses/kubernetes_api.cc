#include "services/warehouses/kubernetes_api.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "base/file_system.h"
#include "services/warehouses/provider.h"

namespace firn {
namespace {

constexpr long kPatienceSeconds = 10;
constexpr long kNotFound = 404;

size_t Append(const char* bytes, size_t /*one*/, size_t count, void* text) {
  static_cast<std::string*>(text)->append(bytes, count);
  return count;
}

}  // namespace

KubernetesApi::KubernetesApi(KubernetesOptions options)
    : options_(std::move(options)), namespace_(ReadCredential("namespace")) {
  if (!options_.url.starts_with("https://")) {
    throw Error(errors::kConfiguration, "--kubernetes-url must start with https://.");
  }
  curl_global_init(CURL_GLOBAL_DEFAULT);
}

nlohmann::json KubernetesApi::Get(std::string_view group, std::string_view path) const {
  return nlohmann::json::parse(Send("GET", group, path, ""));
}

void KubernetesApi::Apply(std::string_view group, std::string_view path, const nlohmann::json& object) const {
  Send("PATCH", group, fmt::format("{}?fieldManager=firn&force=true", path), object.dump());
}

void KubernetesApi::Delete(std::string_view group, std::string_view path) const {
  Send("DELETE", group, path, "");
}

std::string KubernetesApi::ReadCredential(std::string_view name) const {
  const std::string path = fmt::format("{}/{}", options_.credentials_folder, name);
  const std::unique_ptr<ReadableFile> file = FileSystem::Local().Open(path);
  if (file == nullptr) {
    throw Error(errors::kConfiguration, fmt::format("The Kubernetes provider needs the file {}.", path));
  }
  return std::string(TrimSpace(file->Read(0, file->size())));
}

std::string KubernetesApi::Send(std::string_view method, std::string_view group, std::string_view path,
                                const std::string& body) const {
  // Kubernetes replaces the token from time to time.
  const std::string authorization = "Authorization: Bearer " + ReadCredential("token");
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, authorization.c_str()), curl_slist_free_all);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* call = handle.get();
  FIRN_CHECK(call != nullptr && headers != nullptr);
  if (!body.empty()) {
    curl_slist_append(headers.get(), "Content-Type: application/apply-patch+yaml");
    curl_easy_setopt(call, CURLOPT_POSTFIELDS, body.c_str());
  }
  std::string reply;
  std::array<char, CURL_ERROR_SIZE> fault{};
  const std::string url = fmt::format("{}/{}/namespaces/{}/{}", options_.url, group, namespace_, path);
  curl_easy_setopt(call, CURLOPT_URL, url.c_str());
  curl_easy_setopt(call, CURLOPT_CUSTOMREQUEST, std::string(method).c_str());
  curl_easy_setopt(call, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(call, CURLOPT_CAINFO, (options_.credentials_folder + "/ca.crt").c_str());
  curl_easy_setopt(call, CURLOPT_PROXY, "");
  curl_easy_setopt(call, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(call, CURLOPT_TIMEOUT, kPatienceSeconds);
  curl_easy_setopt(call, CURLOPT_ERRORBUFFER, fault.data());
  curl_easy_setopt(call, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(call, CURLOPT_WRITEDATA, &reply);
  if (curl_easy_perform(call) != CURLE_OK) {
    throw Error(errors::kNoWorkers,
                fmt::format("Kubernetes cannot be reached at {}: {}", options_.url, fault.data()));
  }
  long status = 0;
  curl_easy_getinfo(call, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2 || (status == kNotFound && method == "DELETE")) return reply;
  const auto refusal = nlohmann::json::parse(reply, nullptr, /*allow_exceptions=*/false);
  throw Error(errors::kNoWorkers, fmt::format("Kubernetes answered {} {} with {}: {}", method, path, status,
                                              refusal.is_object() ? refusal.value("message", reply) : reply));
}

}  // namespace firn
