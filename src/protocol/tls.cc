#include "protocol/tls.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <cerrno>
#include <cstring>

#include "base/error_codes.h"

namespace firn {
namespace {

/// Where the usual distributions keep the authorities that they trust.
constexpr const char* kSystemAuthorities[] = {"/etc/ssl/certs/ca-certificates.crt",
                                              "/etc/pki/tls/certs/ca-bundle.crt"};

std::string TakeTlsError() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::strerror(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "" : reason;
}

void CheckLoaded(int status, const std::string& file) {
  if (status == 1) return;
  throw Error(errors::kConfiguration, fmt::format("Cannot use {} for TLS: {}.", file, TakeTlsError()));
}

}  // namespace

TlsContext::TlsContext() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  FIRN_CHECK(context_ != nullptr);
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  // HTTP's own framing shows whether a message was cut short.
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
}

TlsContext TlsContext::ForServer(const std::string& certificate_file, const std::string& key_file) {
  TlsContext tls;
  SSL_CTX* context = tls.context_.get();
  // Otherwise a key with a passphrase would wait for one on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  CheckLoaded(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()), certificate_file);
  CheckLoaded(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM), key_file);
  CheckLoaded(SSL_CTX_check_private_key(context), key_file);
  return tls;
}

TlsContext TlsContext::ForClient() {
  TlsContext tls;
  SSL_CTX* context = tls.context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_paths(context);
  for (const char* file : kSystemAuthorities) SSL_CTX_load_verify_file(context, file);
  ERR_clear_error();
  return tls;
}

TlsStream::TlsStream(const TlsContext& context, int socket, const std::string& host)
    : session_(SSL_new(context.context_.get()), SSL_free) {
  SSL* session = session_.get();
  FIRN_CHECK(session != nullptr && SSL_set_fd(session, socket) == 1);
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
  if (host.empty()) {
    SSL_set_accept_state(session);
    return;
  }
  SSL_set_connect_state(session);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    FIRN_CHECK(SSL_set1_host(session, host.c_str()) == 1);
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(host.c_str()));
  }
}

ssize_t TlsStream::Receive(std::span<char> buffer) {
  size_t bytes = 0;
  ERR_clear_error();
  const int status = SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &bytes);
  return Outcome(status, bytes);
}

ssize_t TlsStream::Send(std::string_view bytes) {
  size_t sent = 0;
  ERR_clear_error();
  const int status = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &sent);
  return Outcome(status, sent);
}

void TlsStream::End() {
  if (failure_.empty()) SSL_shutdown(session_.get());
  ERR_clear_error();
}

ssize_t TlsStream::Outcome(int status, size_t bytes) {
  if (status == 1) return static_cast<ssize_t>(bytes);
  const int reason = SSL_get_error(session_.get(), status);
  if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE) {
    awaited_ = reason == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    errno = EAGAIN;
    return -1;
  }
  if (reason == SSL_ERROR_SSL) {
    const long verdict = SSL_get_verify_result(session_.get());
    failure_ = verdict == X509_V_OK ? TakeTlsError() : X509_verify_cert_error_string(verdict);
  }
  errno = ECONNRESET;
  return -1;
}

}  // namespace firn
