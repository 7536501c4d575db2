#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "protocol/http.h"

namespace firn {

/// A request as a client makes it.
struct HttpCall {
  std::string method;
  std::string target;  ///< The path and query, escaped.
  HttpFields headers;
  std::string body;
  /// If set, the body is what this yields.
  BodyReader stream;
};

/// A way to a server. For one thread at a time.
class HttpClient {
 public:
  virtual ~HttpClient() = default;

  /// The response has all its bytes in `body`. Throws Error if the server cannot be reached.
  virtual HttpResponse Send(HttpCall call) = 0;

  /// Another way to the same server, for another thread. Safe to call from any thread.
  virtual std::unique_ptr<HttpClient> Another() const = 0;

  /// "http://host:port", the start of the URLs that this server hands out.
  virtual const std::string& origin() const = 0;
};

/// Reaches the server at `url` over one kept-open connection. Throws Error if `url` is not
/// http://host[:port] or https://host[:port].
std::unique_ptr<HttpClient> ConnectTo(std::string_view url);

/// Calls the handlers of `router`, which must outlive the client, on the caller's thread.
std::unique_ptr<HttpClient> ConnectTo(const HttpRouter& router);

}  // namespace firn
