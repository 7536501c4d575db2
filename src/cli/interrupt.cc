#include "cli/interrupt.h"

#include <atomic>
#include <csignal>

namespace firn {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupted = true; };
  sigaction(SIGINT, &action, nullptr);
}

bool Interrupted() { return interrupted; }
void ClearInterrupt() { interrupted = false; }

}  // namespace firn
