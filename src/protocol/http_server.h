#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "protocol/http.h"

namespace firn {

struct HttpServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  ///< 0 takes any free port.
  /// With these two files, in PEM, it speaks only HTTPS.
  std::string tls_certificate;
  std::string tls_key;
  /// Further clients are answered 503, which drivers retry.
  size_t max_connections = 2048;
  /// How long a connection may stay silent between requests, and within one.
  int idle_seconds = 300;
  int stall_seconds = 60;
};

/// An HTTP/1.1 server. Each connection has a thread, so a handler that waits holds up nobody else.
class HttpServer {
 public:
  /// Takes the port; clients wait until Start. Throws errors::kConfiguration if it cannot.
  explicit HttpServer(const HttpServerOptions& options);
  ~HttpServer();

  /// "http://host:port" or "https://...", as a client on this machine reaches the server.
  const std::string& url() const;

  /// Serves on other threads until Stop. `router` must last until then.
  void Start(const HttpRouter& router);

  /// Refuses new connections and requests, and returns once every handler has. Their replies are sent if
  /// the clients take them within a few seconds.
  void Stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
