#include "protocol/socket.h"

#include <fmt/format.h>
#include <netdb.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "base/error_codes.h"

namespace firn {

int OpenSocket(const std::string& host, uint16_t port, const char* action,
               FunctionRef<bool(int socket, const sockaddr* address, socklen_t size)> prepare) {
  const auto failure = [&](const char* reason) {
    return Error(errors::kConfiguration,
                 fmt::format("Cannot {} {}: {}.", action, HostAndPort(host, port), reason));
  };
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw failure(gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int last_error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const int opened = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (opened >= 0 && prepare(opened, address->ai_addr, address->ai_addrlen)) return opened;
    last_error = errno;
    if (opened >= 0) close(opened);
  }
  throw failure(std::strerror(last_error));
}

std::string HostAndPort(const std::string& host, uint16_t port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace firn
