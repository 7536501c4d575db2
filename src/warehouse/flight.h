#pragma once

#include <memory>
#include <string>

#include "warehouse/channel.h"

/// Channels between processes: each request is an Arrow Flight action, whose body is Firn's own frame.
namespace firn {

/// What every process of a cluster shares.
struct ClusterCredentials {
  /// Each request and reply carries a keyed digest made with it, so both ends prove that they know it.
  std::string secret;
  /// PEM text. With a certificate, connections use TLS; servers need its key as well.
  std::string tls_certificate;
  std::string tls_key;
  /// What clients trust; by default the certificate itself.
  std::string tls_authority;
  /// The name that every worker's certificate must bear; by default the host of its address.
  std::string tls_name;
};

/// Reaches workers at addresses of the form "host:port".
std::unique_ptr<Network> OpenFlightNetwork(ClusterCredentials credentials);

/// Answers requests for a worker until it is destroyed.
class FlightService {
 public:
  /// Port 0 takes any free one. `worker` must outlive this.
  FlightService(Channel& worker, const std::string& host, int port, const ClusterCredentials& credentials);
  ~FlightService();

  int port() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace firn
