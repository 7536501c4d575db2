#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "warehouse/flight.h"

namespace firn {

enum class ProviderKind : uint8_t { kLocal, kJoined, kKubernetes };

struct KubernetesOptions {
  std::string url = "https://kubernetes.default.svc";
  /// Holds the files `token`, `ca.crt` and `namespace`.
  std::string credentials_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  /// The name of the PodTemplate that workers are made from.
  std::string pod_template;
};

/// Where warehouses get their workers, as the command line says it.
struct ClusterOptions {
  ProviderKind provider = ProviderKind::kLocal;
  /// The local provider makes up a secret if there is none.
  ClusterCredentials credentials;
  /// The address that child processes listen on.
  std::string worker_host = "127.0.0.1";
  /// The most child processes of all warehouses together. By default, it follows from the memory.
  std::optional<size_t> max_local_workers;
  KubernetesOptions kubernetes;
};

}  // namespace firn
