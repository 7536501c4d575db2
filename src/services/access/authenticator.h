#pragma once

#include <array>
#include <mutex>

#include "catalog/snapshot.h"
#include "services/access/credentials.h"
#include "services/access/login_log.h"
#include "services/secrets.h"

namespace firn {

/// Checks the credentials of one account's users. Safe to call from any thread.
class Authenticator {
 public:
  /// `log` must outlive this.
  explicit Authenticator(const LoginLog& log) : log_(log) {}

  /// Throws an error that does not say whether the user exists. Either way, it notes the user and the factor
  /// in `event`.
  Identity Check(const Snapshot& snapshot, const Credentials& credentials, LoginEvent& event);

 private:
  Identity CheckPassword(const Snapshot& snapshot, const Credentials& credentials, LoginEvent& event);

  const LoginLog& log_;
  PasswordChecker passwords_;
  /// By a hash of the login name, so that guesses sent all at once are still counted one by one.
  std::array<std::mutex, 64> turns_;
};

}  // namespace firn
