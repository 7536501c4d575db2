#include "services/warehouses/kubernetes_provider.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/error_codes.h"
#include "services/warehouses/kubernetes_api.h"
#include "services/warehouses/worker_node.h"

namespace firn {
namespace {

using Json = nlohmann::json;

constexpr char kLabel[] = "firn/warehouse";
/// So that a changed template is taken up, and a StatefulSet that someone changed is put right.
constexpr int64_t kReapplyNanos = 30 * kNanosPerSecond;

/// Empty unless the pod is ready and is staying.
std::string AddressOf(const Json& pod) {
  const Json status = pod.value("status", Json::object());
  const bool is_ready =
      std::ranges::any_of(status.value("conditions", Json::array()), [](const Json& condition) {
        return condition.at("type") == "Ready" && condition.at("status") == "True";
      });
  if (!is_ready || !status.contains("podIP") || pod.at("metadata").contains("deletionTimestamp")) return {};
  const Json& port = pod.at("spec").at("containers").at(0).at("ports").at(0).at("containerPort");
  return WorkerAddress(status.at("podIP").get<std::string>(), port.get<int>());
}

class StatefulSet final : public WorkerGroup {
 public:
  StatefulSet(const KubernetesApi& api, const std::string& pod_template, const std::string& account,
              ObjectId warehouse)
      : api_(api),
        template_(pod_template),
        account_(account),
        name_(fmt::format("{}-{:x}", pod_template, warehouse)) {}

  WorkerAddresses Scale(size_t workers, bool /*is_idle*/) override {
    if (replicas_ != workers || MonotonicNanos() - applied_ > kReapplyNanos) {
      replicas_.reset();
      api_.Apply(KubernetesApi::kApps, "statefulsets/" + name_, Manifest(workers));
      replicas_ = workers;
      applied_ = MonotonicNanos();
    }
    std::map<std::string, std::string> by_name;
    const Json pods =
        api_.Get(KubernetesApi::kCore, fmt::format("pods?labelSelector={}%3D{}", kLabel, name_));
    for (const Json& pod : pods.at("items")) by_name[pod.at("metadata").at("name")] = AddressOf(pod);
    WorkerAddresses addresses(workers);
    for (size_t rank = 0; rank < workers; ++rank) addresses[rank] = by_name[PodName(rank)];
    return addresses;
  }

  void Discard(size_t rank) override {
    // Two pods of one name do no harm, so there is no need to wait for a node that may be dead.
    api_.Delete(KubernetesApi::kCore, fmt::format("pods/{}?gracePeriodSeconds=0", PodName(rank)));
  }

  void Remove() override { api_.Delete(KubernetesApi::kApps, "statefulsets/" + name_); }

 private:
  std::string PodName(size_t rank) const { return fmt::format("{}-{}", name_, rank); }

  Json Manifest(size_t replicas) const {
    const Json source = api_.Get(KubernetesApi::kCore, "podtemplates/" + template_);
    Json pod = source.at("template");
    pod["metadata"].erase("creationTimestamp");
    pod["metadata"]["labels"][kLabel] = name_;
    pod["spec"]["containers"][0]["env"].push_back({{"name", "FIRN_ACCOUNT"}, {"value", account_}});
    // Owned by the template, so that it goes when Firn is uninstalled.
    const Json owner{{"apiVersion", "v1"},
                     {"kind", "PodTemplate"},
                     {"name", template_},
                     {"uid", source.at("metadata").at("uid")}};
    Json set{{"apiVersion", "apps/v1"}, {"kind", "StatefulSet"}};
    set["metadata"]["name"] = name_;
    set["metadata"]["labels"] = pod["metadata"]["labels"];
    set["metadata"]["ownerReferences"].push_back(owner);
    Json& spec = set["spec"];
    spec["replicas"] = replicas;
    spec["serviceName"] = template_;
    spec["podManagementPolicy"] = "Parallel";
    spec["selector"]["matchLabels"][kLabel] = name_;
    spec["template"] = std::move(pod);
    return set;
  }

  const KubernetesApi& api_;
  const std::string template_;
  const std::string account_;
  const std::string name_;
  std::optional<size_t> replicas_;
  int64_t applied_ = 0;
};

class KubernetesProvider final : public WorkerProvider {
 public:
  KubernetesProvider(const KubernetesOptions& options, std::string account)
      : api_(options), template_(options.pod_template), account_(std::move(account)) {}

  std::unique_ptr<WorkerGroup> Open(ObjectId warehouse, WorkerAddresses /*inherited*/) override {
    return std::make_unique<StatefulSet>(api_, template_, account_, warehouse);
  }

 private:
  const KubernetesApi api_;
  const std::string template_;
  const std::string account_;
};

}  // namespace

std::unique_ptr<WorkerProvider> OpenKubernetesProvider(const KubernetesOptions& options,
                                                       const std::string& account) {
  if (options.pod_template.empty()) {
    throw Error(errors::kConfiguration, "--provider kubernetes needs --kubernetes-template.");
  }
  return std::make_unique<KubernetesProvider>(options, account);
}

}  // namespace firn
