#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

#include "base/function_ref.h"

namespace firn {

/// Opens a TCP socket for each address of `host` in turn, and returns the first that `prepare` (which binds
/// or connects it) succeeds on. If there is none, throws errors::kConfiguration: "Cannot <action> ...".
int OpenSocket(const std::string& host, uint16_t port, const char* action,
               FunctionRef<bool(int socket, const sockaddr* address, socklen_t size)> prepare);

/// "host:port", with an IPv6 address in brackets.
std::string HostAndPort(const std::string& host, uint16_t port);

}  // namespace firn
