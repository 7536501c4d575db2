#include "services/session_registry.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "services/secrets.h"

namespace firn {
namespace {

constexpr int64_t kTokenSeconds = 3600;
constexpr int64_t kMasterTokenSeconds = 4 * 3600;
constexpr size_t kSecretLength = 44;

std::string NewToken(const Session& session) {
  return fmt::format("{}-{}", session.id(), RandomSecret(kSecretLength));
}

Error SessionGone() {
  return {errors::kSessionGone, "Session no longer exists.  New login required to access the service."};
}

}  // namespace

SessionTicket SessionRegistry::Add(std::shared_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[session->id()];
  entry.master_token = NewToken(*session);
  entry.session = std::move(session);
  return IssueToken(entry);
}

void SessionRegistry::AddTrusted(std::shared_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[session->id()];
  entry.session = std::move(session);
}

void SessionRegistry::Remove(uint64_t session_id) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(session_id);
}

std::shared_ptr<Session> SessionRegistry::Authenticate(std::string_view token) {
  const int64_t now = clock_.Now();
  const std::scoped_lock lock(mutex_);
  Entry& entry = Claimed(token);
  const bool current = SameSecret(token, entry.token);
  if (!current && !SameSecret(token, entry.previous_token)) throw SessionGone();
  if (!current || now > entry.token_expiry) {
    throw Error(errors::kTokenExpired, "Your session has expired. Please login again.");
  }
  entry.master_expiry = now + (kMasterTokenSeconds * kNanosPerSecond);
  return entry.session;
}

SessionTicket SessionRegistry::Renew(std::string_view master_token) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = Claimed(master_token);
  if (!SameSecret(master_token, entry.master_token)) throw SessionGone();
  if (clock_.Now() > entry.master_expiry) {
    throw Error(errors::kMasterTokenExpired,
                "Authentication token has expired.  The user must authenticate again.");
  }
  return IssueToken(entry);
}

std::vector<std::shared_ptr<Session>> SessionRegistry::Expired() const {
  const int64_t now = clock_.Now();
  std::vector<std::shared_ptr<Session>> sessions;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (now > entry.master_expiry) sessions.push_back(entry.session);
  }
  return sessions;
}

std::vector<std::shared_ptr<Session>> SessionRegistry::All() const {
  std::vector<std::shared_ptr<Session>> sessions;
  const std::scoped_lock lock(mutex_);
  sessions.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) sessions.push_back(entry.session);
  return sessions;
}

SessionRegistry::Entry& SessionRegistry::Claimed(std::string_view token) {
  uint64_t session_id = 0;
  std::from_chars(token.data(), token.data() + token.size(), session_id);
  const auto found = entries_.find(session_id);
  if (found == entries_.end()) throw SessionGone();
  return found->second;
}

SessionTicket SessionRegistry::IssueToken(Entry& entry) {
  const int64_t now = clock_.Now();
  entry.previous_token = std::exchange(entry.token, NewToken(*entry.session));
  entry.token_expiry = now + (kTokenSeconds * kNanosPerSecond);
  entry.master_expiry = now + (kMasterTokenSeconds * kNanosPerSecond);
  return {entry.session, entry.token, entry.master_token, kTokenSeconds, kMasterTokenSeconds};
}

}  // namespace firn
