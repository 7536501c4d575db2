#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "catalog/record_store.h"

namespace firn {

inline constexpr int64_t kLoginHistoryNanos = 7 * kNanosPerDay;

/// One attempt to log in.
struct LoginEvent {
  int64_t time = 0;
  uint64_t id = 0;
  std::string user;  ///< Empty if there is no such user: what was typed may be a misplaced password.
  std::string client_address;
  std::string client_type;
  std::string client_version;
  std::string factor;
  int error_code = 0;  ///< 0 if it succeeded.
  std::string error_message;
  FIRN_FIELDS(time, id, user, client_address, client_type, client_version, factor, error_code, error_message)
};

/// The wrong passwords that have been given for a login name since the last right one.
struct LoginFailures {
  uint32_t count = 0;
  int64_t last = 0;
  FIRN_FIELDS(count, last)

  /// After five, each one locks the name for twice as long as the last, up to a quarter of an hour.
  int64_t LockedUntil() const;
};

/// What all of an account's servers remember of logins. Safe to call from any thread.
class LoginLog {
 public:
  explicit LoginLog(RecordStore records) : records_(std::move(records)) {}

  void Add(LoginEvent event) const;
  /// The latest `limit` that are `wanted` of those from `start` to `end`, the latest first.
  std::vector<LoginEvent> List(int64_t start, int64_t end, size_t limit,
                               FunctionRef<bool(const LoginEvent&)> wanted) const;
  /// 0 if there has been none.
  int64_t LastSuccess(std::string_view user) const;

  /// Those before `forgiven` do not count.
  LoginFailures Failures(std::string_view login_name, int64_t forgiven) const;
  void AddFailure(std::string_view login_name, int64_t forgiven, int64_t now) const;
  void ClearFailures(std::string_view login_name) const;

  void Expire(int64_t now) const;

 private:
  const RecordStore records_;
};

}  // namespace firn
