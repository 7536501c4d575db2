#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>

#include "protocol/gzip.h"
#include "protocol/http_client.h"
#include "protocol/http_server.h"
#include "protocol/socket.h"
#include "protocol/url_signer.h"

namespace firn {
namespace {

class HttpTest : public testing::Test {
 protected:
  void Start(const HttpServerOptions& options = {}) {
    router_.Add("PUT", "/files/{folder}/{name...}", [](const HttpRequest& request) {
      std::string text;
      for (const auto& [name, value] : request.parameters) text += fmt::format("{}={} ", name, value);
      return HttpResponse::Text(200, text + request.ReadBody(1000));
    });
    for (const char* method : {"GET", "HEAD"}) {
      router_.Add(method, "/large", [](const HttpRequest&) {
        return HttpResponse{.stream = ReaderOf(std::string(kLarge, 'x')), .stream_bytes = kLarge};
      });
    }
    server_.emplace(options).Start(router_);
  }

  /// Sends `bytes` on a new connection, and reads until the server closes it.
  std::string Exchange(std::string_view bytes) {
    const int port = std::stoi(server_->url().substr(server_->url().rfind(':') + 1));
    const int socket = OpenSocket(
        "127.0.0.1", port, "connect to",
        [](int opened, const sockaddr* at, socklen_t size) { return connect(opened, at, size) == 0; });
    EXPECT_EQ(write(socket, bytes.data(), bytes.size()), bytes.size());
    std::string received = ReadAll([&](std::span<char> buffer) {
      return static_cast<size_t>(std::max<ssize_t>(0, read(socket, buffer.data(), buffer.size())));
    });
    close(socket);
    return received;
  }

  static constexpr size_t kLarge = 3'000'000;
  HttpRouter router_;
  std::optional<HttpServer> server_;
};

TEST_F(HttpTest, RoutesAndStreamsAlikeOverASocketAndInProcess) {
  Start();
  for (const auto& client : std::array{ConnectTo(server_->url()), ConnectTo(router_)}) {
    HttpCall call{
        "PUT", "/files/a%20b/c+/d?e=f+%26", {{"content-encoding", "gzip"}}, "", Gzip(ReaderOf("body"))};
    EXPECT_EQ(client->Send(call).body, "folder=a b name=c+/d e=f & body");
    call.stream = Gzip(ReaderOf(std::string(1001, ' ')));
    EXPECT_EQ(client->Send(call).status, 413);
    call.stream = ReaderOf(ReadAll(Gzip(ReaderOf("cut short"))).substr(0, 15));
    EXPECT_EQ(client->Send(call).status, 400);
    EXPECT_EQ(client->Send({"HEAD", "/large"}).body, "");
    EXPECT_EQ(client->Send({"GET", "/large"}).body.size(), kLarge);
    EXPECT_EQ(client->Send({"GET", "/large/more"}).status, 404);
  }
}

TEST_F(HttpTest, ClosesSilentAndMalformedConnections) {
  Start({.idle_seconds = 1, .stall_seconds = 1});
  EXPECT_EQ(Exchange(""), "");
  EXPECT_TRUE(
      Exchange("PUT /files/a/b HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf").starts_with("HTTP/1.1 408"));
  EXPECT_TRUE(Exchange("not HTTP\r\n\r\n").starts_with("HTTP/1.1 400"));
  EXPECT_TRUE(Exchange("GET /%4 HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 400"));
  EXPECT_TRUE(Exchange("GET / HTTP/1.1\r\nA: " + std::string(40'000, 'a')).starts_with("HTTP/1.1 431"));
}

TEST_F(HttpTest, TurnsAwayConnectionsPastTheLimit) {
  Start({.max_connections = 1});
  const std::unique_ptr<HttpClient> first = ConnectTo(server_->url());
  EXPECT_EQ(first->Send({"HEAD", "/large"}).status, 200);
  EXPECT_TRUE(Exchange("").starts_with("HTTP/1.1 503"));
  EXPECT_EQ(first->Send({"HEAD", "/large"}).status, 200);
}

TEST(UrlSigner, RefusesTokensThatAreAlteredMisusedOrExpired) {
  Clock clock;
  const UrlSigner signer(clock, "secret");
  const std::string claim("any\0bytes/.", 11);
  const std::string token = signer.Sign("chunk", claim, 3600);
  EXPECT_EQ(signer.Verify("chunk", token), claim);
  EXPECT_FALSE(signer.Verify("stage", token));
  EXPECT_TRUE(UrlSigner(clock, "secret").Verify("chunk", token));
  EXPECT_FALSE(UrlSigner(clock, "other").Verify("chunk", token));
  for (size_t i = 0; i < token.size(); ++i) {
    std::string altered = token;
    altered[i] ^= 1;
    EXPECT_FALSE(signer.Verify("chunk", altered));
    EXPECT_FALSE(signer.Verify("chunk", token.substr(0, i)));
  }
  clock.Advance(3602 * kNanosPerSecond);
  EXPECT_FALSE(signer.Verify("chunk", token));
}

}  // namespace
}  // namespace firn
