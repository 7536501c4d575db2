#include <csignal>

#include "cli/command_line.h"

#ifdef FIRN_MIMALLOC
#include <mimalloc-new-delete.h>
#endif

int main(int argc, char** argv) {
#ifdef FIRN_MIMALLOC
  // Freed memory is kept this long, so that the next query need not fault it in again.
  constexpr long kPurgeDelayMillis = 10'000;
  mi_option_set(mi_option_purge_delay, kPurgeDelayMillis);
#endif
  // A closed pipe or a file past its size limit is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return firn::RunCommandLine(argc, argv);
}
