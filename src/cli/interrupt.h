#pragma once

/// Ctrl-C, as a request to stop the statement at hand.
namespace firn {

/// From now on SIGINT sets the flag, and breaks a wait for the keyboard, instead of ending the process.
void CatchInterrupts();
bool Interrupted();
void ClearInterrupt();

}  // namespace firn
