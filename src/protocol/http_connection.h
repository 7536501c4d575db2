#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/http.h"
#include "protocol/tls.h"

namespace firn {

/// A message up to its body.
struct HttpHead {
  std::string method;  ///< Of a request, as is `target`.
  std::string target;
  int status = 0;  ///< Of a response.
  HttpFields headers;
  bool keep_alive = false;
};

/// HTTP/1.1 framing over a connected socket, for servers and clients. Calls block. They throw HttpError if
/// the peer sends something that is not HTTP, hangs up within a message, or stalls.
class HttpConnection {
 public:
  /// Takes over `socket`. A read or write that makes no progress for `stall_seconds` fails.
  HttpConnection(int socket, int stall_seconds);
  ~HttpConnection();

  /// Call it first, if at all. `host` is as for TlsStream.
  void UseTls(const TlsContext& context, const std::string& host = {});

  /// None if the peer hangs up, or stays silent for `idle_seconds`, before the message's first byte.
  std::optional<HttpHead> ReadRequest(int idle_seconds);
  std::optional<HttpHead> ReadResponse(int idle_seconds, bool has_body);
  /// The body of the last message, as a BodyReader reads.
  size_t ReadBody(std::span<char> buffer);
  bool body_is_read() const;
  /// For a client between requests: whether the server has closed the connection.
  bool PeerHungUp() const;

  /// Sends both with one system call, if the socket takes that much.
  void Write(std::string_view first, std::string_view second = {});

  /// Ends the sending side, then discards what the peer still sends for a short while. Closing at once
  /// would reset the connection, and the peer might never see the last response.
  void Linger();

  /// Make blocked and later calls see a peer that hung up. May be called from any thread.
  void StopReading();
  void StopWriting();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// "Not Found" for 404.
std::string_view ReasonPhrase(int status);

}  // namespace firn
