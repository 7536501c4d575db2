#include "protocol/http_connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <cerrno>
#include <cstring>

#include "base/clock.h"

namespace firn {
namespace {

namespace http = boost::beast::http;

constexpr size_t kMaxHeadBytes = size_t{32} << 10;
constexpr int64_t kLingerSeconds = 5;

int64_t SecondsFromNow(int64_t seconds) { return MonotonicNanos() + (seconds * kNanosPerSecond); }

HttpError Stalled() { return {408, "The connection stalled."}; }
HttpError HungUp() { return {400, "The connection closed in the middle of a message."}; }

}  // namespace

struct HttpConnection::State {
  int socket = -1;
  int stall_seconds = 0;
  std::optional<TlsStream> tls;
  // At most one of the two is set.
  std::optional<http::request_parser<http::buffer_body>> request;
  std::optional<http::response_parser<http::buffer_body>> response;
  size_t begin = 0;  // input[begin, end) is received and not yet parsed.
  size_t end = 0;
  std::array<char, 4 * kMaxHeadBytes> input;

  bool Await(short events, int64_t deadline) const {
    pollfd watched{socket, events, 0};
    for (int64_t now = MonotonicNanos(); now < deadline; now = MonotonicNanos()) {
      if (poll(&watched, 1, static_cast<int>((deadline - now) / kNanosPerMilli) + 1) > 0) return true;
    }
    return false;
  }

  void CheckTls() const {
    if (tls && !tls->failure().empty()) throw HttpError(400, "TLS failed: " + tls->failure() + '.');
  }

  /// Adds to `input`. False if the peer hung up, or if it `may_be_idle` and stays silent.
  bool Receive(int64_t deadline, bool may_be_idle = false) {
    std::memmove(input.data(), input.data() + begin, end - begin);
    end -= std::exchange(begin, 0);
    if (end == input.size()) throw HttpError(400, "A chunk's heading is too long.");
    while (true) {
      const std::span<char> room = std::span(input).subspan(end);
      const ssize_t count = tls ? tls->Receive(room) : recv(socket, room.data(), room.size(), MSG_DONTWAIT);
      CheckTls();
      if (count > 0) end += count;
      if (count >= 0 || (errno != EAGAIN && errno != EINTR)) return count > 0;
      if (Await(tls ? tls->awaited() : short{POLLIN}, deadline)) continue;
      if (may_be_idle) return false;
      throw Stalled();
    }
  }

  ssize_t SendSome(std::string_view first, std::string_view second) {
    if (tls) return tls->Send(first.empty() ? second : first);
    std::array<iovec, 2> parts{
        {{const_cast<char*>(first.data()), first.size()}, {const_cast<char*>(second.data()), second.size()}}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  /// Hands `input` to the parser. False if it needs more.
  template <class Parser>
  bool Feed(Parser& parser) {
    if (begin == end) return false;
    boost::beast::error_code error;
    begin += parser.put(boost::asio::const_buffer(input.data() + begin, end - begin), error);
    if (error == http::error::need_more) return false;
    if (error == http::error::header_limit) throw HttpError(431, "The headers are too long.");
    if (error && error != http::error::need_buffer) throw HttpError(400, "Bad HTTP: " + error.message());
    return true;
  }

  template <class Parser>
  std::optional<HttpHead> ReadHead(Parser& parser, int idle_seconds) {
    if (begin == end && !Receive(SecondsFromNow(idle_seconds), /*may_be_idle=*/true)) return std::nullopt;
    parser.header_limit(kMaxHeadBytes);
    parser.body_limit(boost::none);
    const int64_t deadline = SecondsFromNow(stall_seconds);
    while (!parser.is_header_done()) {
      if (!Feed(parser) && !Receive(deadline)) throw HungUp();
    }
    HttpHead head{.keep_alive = parser.keep_alive()};
    for (const auto& field : parser.get()) head.headers.emplace_back(field.name_string(), field.value());
    return head;
  }

  template <class Parser>
  size_t ReadBody(Parser& parser, std::span<char> buffer) {
    auto& body = parser.get().body();
    body.data = buffer.data();
    body.size = buffer.size();
    while (!parser.is_done() && body.size == buffer.size()) {
      if (!Feed(parser) && !Receive(SecondsFromNow(stall_seconds))) throw HungUp();
    }
    return buffer.size() - body.size;
  }
};

HttpConnection::HttpConnection(int socket, int stall_seconds)
    : state_(std::make_unique_for_overwrite<State>()) {
  state_->socket = socket;
  state_->stall_seconds = stall_seconds;
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

HttpConnection::~HttpConnection() { close(state_->socket); }

void HttpConnection::UseTls(const TlsContext& context, const std::string& host) {
  state_->tls.emplace(context, state_->socket, host);
}

std::optional<HttpHead> HttpConnection::ReadRequest(int idle_seconds) {
  auto& parser = state_->request.emplace();
  std::optional<HttpHead> head = state_->ReadHead(parser, idle_seconds);
  if (head) {
    head->method = parser.get().method_string();
    head->target = parser.get().target();
  }
  return head;
}

std::optional<HttpHead> HttpConnection::ReadResponse(int idle_seconds, bool has_body) {
  auto& parser = state_->response.emplace();
  parser.skip(!has_body);
  std::optional<HttpHead> head = state_->ReadHead(parser, idle_seconds);
  if (head) head->status = static_cast<int>(parser.get().result_int());
  return head;
}

size_t HttpConnection::ReadBody(std::span<char> buffer) {
  return state_->request ? state_->ReadBody(*state_->request, buffer)
                         : state_->ReadBody(*state_->response, buffer);
}

bool HttpConnection::body_is_read() const {
  return state_->request ? state_->request->is_done() : state_->response->is_done();
}

bool HttpConnection::PeerHungUp() const {
  pollfd watched{state_->socket, POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

void HttpConnection::Write(std::string_view first, std::string_view second) {
  while (!first.empty() || !second.empty()) {
    const ssize_t sent = state_->SendSome(first, second);
    state_->CheckTls();
    if (sent >= 0) {
      const size_t of_first = std::min<size_t>(sent, first.size());
      first.remove_prefix(of_first);
      second.remove_prefix(sent - of_first);
    } else if (errno != EAGAIN && errno != EINTR) {
      throw HungUp();
    } else if (!state_->Await(state_->tls ? state_->tls->awaited() : short{POLLOUT},
                              SecondsFromNow(state_->stall_seconds))) {
      throw Stalled();
    }
  }
}

void HttpConnection::Linger() {
  if (state_->tls) state_->tls->End();
  StopWriting();
  const int64_t deadline = SecondsFromNow(kLingerSeconds);
  while (state_->Await(POLLIN, deadline)) {
    if (recv(state_->socket, state_->input.data(), state_->input.size(), MSG_DONTWAIT) <= 0) return;
  }
}

void HttpConnection::StopReading() { shutdown(state_->socket, SHUT_RD); }
void HttpConnection::StopWriting() { shutdown(state_->socket, SHUT_WR); }

std::string_view ReasonPhrase(int status) { return http::obsolete_reason(http::int_to_status(status)); }

}  // namespace firn
