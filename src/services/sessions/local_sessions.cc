#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "services/sessions/session_registry.h"
#include "services/sessions/session_tokens.h"

namespace firn {
namespace {

class LocalSessions final : public SessionRegistry {
 public:
  explicit LocalSessions(const Clock& clock) : clock_(clock) {}

  SessionTicket Add(std::shared_ptr<Session> session) override {
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[session->id()];
    SessionTicket ticket = entry.tokens.emplace().Issue(session->id(), clock_.Now());
    ticket.session = entry.session = std::move(session);
    return ticket;
  }

  void AddTrusted(std::shared_ptr<Session> session) override {
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[session->id()];
    entry.session = std::move(session);
  }

  void Remove(uint64_t session_id) override {
    const std::scoped_lock lock(mutex_);
    entries_.erase(session_id);
  }

  std::shared_ptr<Session> Authenticate(std::string_view token) override {
    const int64_t now = clock_.Now();
    const std::scoped_lock lock(mutex_);
    Entry& entry = Claimed(token);
    entry.tokens->Check(token, now);
    entry.tokens->NoteUse(now);
    return entry.session;
  }

  SessionTicket Renew(std::string_view master_token) override {
    const std::scoped_lock lock(mutex_);
    Entry& entry = Claimed(master_token);
    SessionTicket ticket = entry.tokens->Renew(master_token, clock_.Now());
    ticket.session = entry.session;
    return ticket;
  }

  Sessions Expired() override {
    const int64_t now = clock_.Now();
    Sessions sessions;
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.tokens && entry.tokens->Expired(now)) sessions.push_back(entry.session);
    }
    return sessions;
  }

  Sessions Owned() override {
    Sessions sessions;
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : entries_) sessions.push_back(entry.session);
    return sessions;
  }

  std::vector<uint64_t> OpenIds() override {
    std::vector<uint64_t> ids;
    for (const auto& session : Owned()) ids.push_back(session->id());
    return ids;
  }

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    std::optional<SessionTokens> tokens;
  };

  Entry& Claimed(std::string_view token) {
    const auto found = entries_.find(SessionTokens::Claim(token));
    if (found == entries_.end() || !found->second.tokens) throw SessionGone();
    return found->second;
  }

  const Clock& clock_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_;
};

}  // namespace

std::unique_ptr<SessionRegistry> NewLocalSessions(const Clock& clock) {
  return std::make_unique<LocalSessions>(clock);
}

}  // namespace firn
