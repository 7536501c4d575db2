#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// HTTP as handlers see it. Each request has a thread to itself, so a handler may block.
namespace firn {

/// Names with their values, in order: headers, or the parameters of a URL.
using HttpFields = std::vector<std::pair<std::string, std::string>>;

/// Fills the start of `buffer` with a body's next bytes and returns how many; 0 means its end.
using BodyReader = std::function<size_t(std::span<char> buffer)>;

/// Thrown by a handler, or by reading a body, to answer with this status and `what()` as plain text.
/// Any other exception answers 500.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

struct HttpRequest {
  std::string method;
  std::string path;  ///< Percent-decoded, without the query.
  /// The decoded query, after what the route's pattern captured.
  HttpFields parameters;
  HttpFields headers;
  /// "http://host:port" as the client reached this server: the start of the URLs that it is given.
  std::string origin;
  std::string client_address;
  /// Streams the body, whatever its size, with chunking removed and Content-Encoding left alone.
  /// Throws HttpError if the client stalls or hangs up. A handler need not read it all.
  BodyReader read_body;

  /// `name` is matched in any case.
  std::optional<std::string_view> Header(std::string_view name) const;
  std::optional<std::string_view> Parameter(std::string_view name) const;
  /// The whole body, unzipped if Content-Encoding says gzip. Throws HttpError 413 as soon as it is known
  /// to pass `limit` bytes, before or after unzipping.
  std::string ReadBody(size_t limit) const;
};

/// In reply to HEAD the server sends the length of the body, and leaves the body out.
struct HttpResponse {
  int status = 200;
  HttpFields headers;  ///< Other than Content-Length and Connection.
  std::string body;
  /// If set, the body is the `stream_bytes` that this yields.
  BodyReader stream;
  uint64_t stream_bytes = 0;
  /// Ends the connection after this response, without waiting for the rest of the request.
  bool close = false;

  static HttpResponse Text(int status, std::string text);
  static HttpResponse Json(std::string json);
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Chooses a request's handler. Add every route before serving; Handle may then be called from any thread.
class HttpRouter {
 public:
  /// In `pattern`, `{name}` captures one segment of the path and a final `{name...}` all the rest, as the
  /// request's parameter `name`. The first route that matches wins. HEAD needs a route of its own.
  void Add(std::string method, std::string pattern, HttpHandler handler);

  /// Lets `choose` send a request to another router instead. It gives null for those that are this one's.
  void Divert(std::function<const HttpRouter*(const HttpRequest&)> choose) { divert_ = std::move(choose); }

  /// Answers 404 if no route matches, and turns a handler's exception into a response.
  HttpResponse Handle(HttpRequest& request) const;

 private:
  struct Route {
    std::string method;
    std::string pattern;
    HttpHandler handler;
  };
  std::vector<Route> routes_;
  std::function<const HttpRouter*(const HttpRequest&)> divert_;
};

/// Yields `bytes`.
BodyReader ReaderOf(std::string bytes);
/// All that `reader` yields.
std::string ReadAll(const BodyReader& reader);

/// Escapes all but letters, digits, "-._~" and the characters in `kept`.
std::string PercentEncode(std::string_view text, std::string_view kept = "");
/// Sets the path and parameters from a request line's target. Throws HttpError 400 on a bad escape.
void ParseTarget(std::string_view target, HttpRequest& request);

}  // namespace firn
