#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fields.h"
#include "services/deployment.h"

namespace firn {

/// Recognizes one session's tokens by their digests, so that it can be stored.
///
/// A token lasts an hour. Its master token, and so the session, lasts until four hours pass without use.
class SessionTokens {
 public:
  /// The session that `token` claims to be for.
  static uint64_t Claim(std::string_view token);

  /// Makes the first tokens. The ticket's session is left for the caller to set, here and in Renew.
  SessionTicket Issue(uint64_t session_id, int64_t now);
  /// These two throw as Deployment's Renew and Authenticate do.
  SessionTicket Renew(std::string_view master_token, int64_t now);
  void Check(std::string_view token, int64_t now) const;

  void NoteUse(int64_t now) { last_use_ = now; }
  int64_t last_use() const { return last_use_; }
  bool Expired(int64_t now) const;

  FIRN_FIELDS(token_, previous_token_, master_token_, token_expiry_, last_use_)

 private:
  SessionTicket NextToken(std::string master_token, int64_t now);

  std::string token_;
  std::string previous_token_;  // A request in flight may still carry it.
  std::string master_token_;
  int64_t token_expiry_ = 0;
  int64_t last_use_ = 0;
};

Error SessionGone();

}  // namespace firn
