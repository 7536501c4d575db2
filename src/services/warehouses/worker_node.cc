#include "services/warehouses/worker_node.h"

#include <fmt/format.h>

#include "storage/object_store.h"

namespace firn {
namespace {

std::string Bracketed(const std::string& host) { return host.contains(':') ? '[' + host + ']' : host; }

}  // namespace

std::string WorkerAddress(const std::string& host, int port) {
  return fmt::format("{}:{}", Bracketed(host), port);
}

WorkerNode::WorkerNode(const WorkerSetup& setup)
    : objects_(OpenObjectStore(setup.storage.options, setup.storage.data_folder)),
      store_(OpenAccountStore(*objects_, setup.storage.account)),
      network_(OpenFlightNetwork(setup.credentials)),
      worker_(setup.resources, *store_, *network_),
      service_(worker_, Bracketed(setup.host), setup.port, setup.credentials) {}

WorkerNode::~WorkerNode() = default;

}  // namespace firn
