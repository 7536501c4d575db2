#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

/// TLS 1.2 and later. A process that uses it must ignore SIGPIPE.
namespace firn {

/// What one side of many connections presents and trusts. Safe to use from any thread.
class TlsContext {
 public:
  /// The files are PEM. Throws errors::kConfiguration.
  static TlsContext ForServer(const std::string& certificate_file, const std::string& key_file);
  /// Trusts the machine's authorities, and those in the file that SSL_CERT_FILE names.
  static TlsContext ForClient();

 private:
  friend class TlsStream;
  TlsContext();

  std::shared_ptr<ssl_ctx_st> context_;
};

/// One connection. The handshake happens within the first call. For one thread at a time.
class TlsStream {
 public:
  /// A client gives the `host` that the server's certificate must name. `socket` is made non-blocking, and
  /// must outlive this.
  TlsStream(const TlsContext& context, int socket, const std::string& host = {});

  /// As recv and send, with EAGAIN until the socket is ready for `awaited()`.
  ssize_t Receive(std::span<char> buffer);
  ssize_t Send(std::string_view bytes);
  /// POLLIN or POLLOUT.
  short awaited() const { return awaited_; }
  /// Why the last call failed, if it was for a reason of TLS.
  const std::string& failure() const { return failure_; }
  /// Tells the peer that nothing follows, if that needs no waiting.
  void End();

 private:
  ssize_t Outcome(int status, size_t bytes);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
  short awaited_ = 0;
  std::string failure_;
};

}  // namespace firn
