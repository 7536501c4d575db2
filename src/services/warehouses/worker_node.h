#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/fields.h"
#include "storage/open_store.h"
#include "warehouse/flight.h"
#include "warehouse/worker.h"

namespace firn {

/// Where an account's files are.
struct AccountStorage {
  StorageOptions options;
  std::string data_folder;  ///< If `options` name no bucket.
  std::string account;
  FIRN_FIELDS(options.url, options.s3_endpoint, options.s3_timeout_seconds, data_folder, account)
};

/// All that a worker process needs to know.
struct WorkerSetup {
  AccountStorage storage;
  WorkerOptions resources;
  ClusterCredentials credentials;
  std::string host;
  int port = 0;  ///< 0 takes any free one.
  FIRN_FIELDS(storage, resources.threads, resources.memory_bytes, resources.cache_folder,
              resources.cache_bytes, credentials.secret, credentials.tls_certificate, credentials.tls_key,
              credentials.tls_authority, credentials.tls_name, host, port)
};

/// "host:port", with an IPv6 address in brackets.
std::string WorkerAddress(const std::string& host, int port);

/// The worker of a worker process, which answers requests for as long as this lives.
class WorkerNode {
 public:
  explicit WorkerNode(const WorkerSetup& setup);
  ~WorkerNode();

  Worker& worker() { return worker_; }
  int port() const { return service_.port(); }

 private:
  const std::unique_ptr<ObjectStore> objects_;
  const std::unique_ptr<ObjectStore> store_;
  const std::unique_ptr<Network> network_;
  Worker worker_;
  FlightService service_;
};

}  // namespace firn
