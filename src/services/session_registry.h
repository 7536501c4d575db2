#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "services/deployment.h"

namespace firn {

/// The open sessions, and the tokens that lead to them. Safe to call from any thread.
///
/// A token lasts an hour. Its master token, and so the session, lasts until four hours pass without use.
class SessionRegistry {
 public:
  explicit SessionRegistry(const Clock& clock) : clock_(clock) {}

  SessionTicket Add(std::shared_ptr<Session> session);
  /// It has no tokens, and never expires.
  void AddTrusted(std::shared_ptr<Session> session);
  void Remove(uint64_t session_id);

  /// These two throw as Deployment's do.
  std::shared_ptr<Session> Authenticate(std::string_view token);
  SessionTicket Renew(std::string_view master_token);

  std::vector<std::shared_ptr<Session>> Expired() const;
  std::vector<std::shared_ptr<Session>> All() const;

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    std::string token;
    std::string previous_token;  // A request in flight may still carry it.
    std::string master_token;
    int64_t token_expiry = 0;
    int64_t master_expiry = INT64_MAX;
  };

  /// The entry that `token` claims to be for. The caller checks the claim.
  Entry& Claimed(std::string_view token);
  SessionTicket IssueToken(Entry& entry);

  const Clock& clock_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_;
};

}  // namespace firn
