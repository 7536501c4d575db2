#include "services/sessions/session_tokens.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "services/secrets.h"

namespace firn {
namespace {

constexpr int64_t kTokenSeconds = 3600;
constexpr int64_t kMasterTokenSeconds = 4 * 3600;
constexpr size_t kSecretLength = 44;

std::string NewToken(uint64_t session_id) {
  return fmt::format("{}-{}", session_id, RandomSecret(kSecretLength));
}

}  // namespace

Error SessionGone() {
  return {errors::kSessionGone, "Session no longer exists.  New login required to access the service."};
}

uint64_t SessionTokens::Claim(std::string_view token) {
  uint64_t session_id = 0;
  std::from_chars(token.data(), token.data() + token.size(), session_id);
  return session_id;
}

SessionTicket SessionTokens::Issue(uint64_t session_id, int64_t now) {
  std::string master_token = NewToken(session_id);
  master_token_ = SecretDigest(master_token);
  return NextToken(std::move(master_token), now);
}

SessionTicket SessionTokens::Renew(std::string_view master_token, int64_t now) {
  if (!SameSecret(SecretDigest(master_token), master_token_)) throw SessionGone();
  if (Expired(now)) {
    throw Error(errors::kMasterTokenExpired,
                "Authentication token has expired.  The user must authenticate again.");
  }
  return NextToken(std::string(master_token), now);
}

void SessionTokens::Check(std::string_view token, int64_t now) const {
  const std::string digest = SecretDigest(token);
  const bool current = SameSecret(digest, token_);
  if (!current && !SameSecret(digest, previous_token_)) throw SessionGone();
  if (!current || now > token_expiry_) {
    throw Error(errors::kTokenExpired, "Your session has expired. Please login again.");
  }
}

bool SessionTokens::Expired(int64_t now) const {
  return now > last_use_ + (kMasterTokenSeconds * kNanosPerSecond);
}

SessionTicket SessionTokens::NextToken(std::string master_token, int64_t now) {
  std::string token = NewToken(Claim(master_token));
  previous_token_ = std::exchange(token_, SecretDigest(token));
  token_expiry_ = now + (kTokenSeconds * kNanosPerSecond);
  last_use_ = now;
  return {nullptr, std::move(token), std::move(master_token), kTokenSeconds, kMasterTokenSeconds};
}

}  // namespace firn
