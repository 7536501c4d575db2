#include "services/warehouses/child_process.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/serial.h"
#include "services/warehouses/provider.h"

namespace firn {
namespace {

constexpr int kStartMillis = 60'000;

struct Greeting {
  int port = 0;
  std::string failure;
  FIRN_FIELDS(port, failure)
};

Error CannotStart(std::string_view reason) {
  return {errors::kNoWorkers, fmt::format("A worker process could not start: {}", reason)};
}

/// A message that is not taken at once is dropped: its reader has died or hung.
void Send(int socket, std::string_view message) {
  send(socket, message.data(), message.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// Empty once the other end has closed.
std::string Receive(int socket) {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC));
  if (size <= 0) return {};
  std::string message(size, '\0');
  return TEMP_FAILURE_RETRY(recv(socket, message.data(), message.size(), 0)) == size ? message : "";
}

/// Returns an error number.
int Spawn(int input, pid_t& process) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // A session of its own keeps a shell's Ctrl-C, which is for one statement, from reaching it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

  std::array<std::string, 3> words{"firn", "worker", "--child"};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  // This path is the running program, even if its file has since been replaced.
  const int fault = posix_spawn(&process, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return fault;
}

}  // namespace

ChildWorker::ChildWorker(const WorkerSetup& setup) : host_(setup.host), threads_(setup.resources.threads) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw CannotStart(std::strerror(errno));
  }
  const int fault = Spawn(ends[1], process_);
  close(ends[1]);
  if (fault != 0) {
    close(ends[0]);
    throw CannotStart(std::strerror(fault));
  }
  socket_ = ends[0];
  Send(socket_, Serialize(setup));
}

ChildWorker::~ChildWorker() {
  kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  close(socket_);
}

const std::string& ChildWorker::AwaitAddress() {
  if (!address_.empty()) return address_;
  pollfd readable{.fd = socket_, .events = POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, kStartMillis)) != 1) throw CannotStart("it did not answer.");
  const std::string message = Receive(socket_);
  if (message.empty()) throw CannotStart("it ended at once.");
  const auto greeting = Deserialize<Greeting>(message);
  if (!greeting.failure.empty()) throw CannotStart(greeting.failure);
  return address_ = WorkerAddress(host_, greeting.port);
}

void ChildWorker::SetMemory(size_t bytes) const { Send(socket_, Serialize(bytes)); }

void RunAsChildWorker() {
  prctl(PR_SET_NAME, "firn");
  // The socket's closing would do, but for a child that is stopped.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    WorkerNode node(Deserialize<WorkerSetup>(Receive(STDIN_FILENO)));
    Send(STDIN_FILENO, Serialize(Greeting{.port = node.port()}));
    while (true) {
      const std::string message = Receive(STDIN_FILENO);
      if (message.empty()) std::_Exit(EXIT_SUCCESS);
      node.worker().SetMemory(Deserialize<size_t>(message));
    }
  } catch (...) {
    Send(STDIN_FILENO, Serialize(Greeting{.failure = CurrentError().what()}));
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace firn
