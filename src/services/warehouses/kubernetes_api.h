#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "services/warehouses/cluster_options.h"

namespace firn {

/// The objects of one Kubernetes namespace. Calls throw errors::kNoWorkers. Safe to call from any thread.
class KubernetesApi {
 public:
  static constexpr std::string_view kCore = "api/v1";
  static constexpr std::string_view kApps = "apis/apps/v1";

  /// Throws errors::kConfiguration if the credentials cannot be read.
  explicit KubernetesApi(KubernetesOptions options);

  /// `path` is what follows the namespace, such as "pods/NAME".
  nlohmann::json Get(std::string_view group, std::string_view path) const;
  /// Creates or changes an object, by a server-side apply.
  void Apply(std::string_view group, std::string_view path, const nlohmann::json& object) const;
  /// Does nothing if there is no such object.
  void Delete(std::string_view group, std::string_view path) const;

 private:
  std::string ReadCredential(std::string_view name) const;
  std::string Send(std::string_view method, std::string_view group, std::string_view path,
                   const std::string& body) const;

  const KubernetesOptions options_;
  const std::string namespace_;
};

}  // namespace firn
