#include "cli/serve.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "cli/data_folder.h"
#include "protocol/front_door.h"

namespace firn {
namespace {

/// Each connection takes a descriptor, and the usual soft limit is only 1,024.
void RaiseFileLimit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

int Serve(const DeploymentOptions& options, const HttpServerOptions& http) {
  // Threads inherit the mask, so these signals reach only sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  RaiseFileLimit();

  const FolderClaim claim(options.data_folder);
  HttpServer server(http);
  claim.Publish(server.url());
  Deployment deployment(options);
  ShowGeneratedPassword(deployment);
  FrontDoor door(deployment);
  fmt::print(stderr, "Firn is serving {} at {}\n", options.data_folder, server.url());
  server.Start(door.router());

  int received = 0;
  sigwait(&stop_signals, &received);
  // A second signal ends the process at once, which loses no commit either.
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
  door.Drain();
  server.Stop();
  return EXIT_SUCCESS;
}

}  // namespace firn
