#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "services/deployment.h"

namespace firn {

class Account;
namespace ast {
struct Statement;
}

/// One statement of a request.
struct RequestStep {
  const QueryRequest& request;
  uint32_t index = 0;
};

using StatementOutcome = std::expected<StatementResult, Error>;

/// The open sessions, and the tokens that lead to them. Safe to call from any thread.
class SessionRegistry {
 public:
  using Sessions = std::vector<std::shared_ptr<Session>>;

  virtual ~SessionRegistry() = default;

  virtual SessionTicket Add(std::shared_ptr<Session> session) = 0;
  /// It has no tokens, and lasts as long as this process.
  virtual void AddTrusted(std::shared_ptr<Session> session) = 0;
  virtual void Remove(uint64_t session_id) = 0;

  /// These two throw as Deployment's do.
  virtual std::shared_ptr<Session> Authenticate(std::string_view token) = 0;
  virtual SessionTicket Renew(std::string_view master_token) = 0;

  /// Those that have expired, and that this server must close.
  virtual Sessions Expired() = 0;
  /// Those that end when this server does.
  virtual Sessions Owned() = 0;
  /// The ids of all that are open, on any server.
  virtual std::vector<uint64_t> OpenIds() = 0;

  /// Call it before a statement runs. Gives its result if another server has run it already, and throws if it
  /// cannot run on this one.
  virtual std::optional<StatementResult> Admit(Session& /*session*/, const RequestStep& /*step*/,
                                               const ast::Statement& /*statement*/) {
    return std::nullopt;
  }
  /// Call it as each query ends, before its client can know. Throws if what the query did to its session
  /// could not be kept.
  virtual void NoteEnd(Session& session, const RequestStep& /*step*/, Uuid query_id,
                       const StatementOutcome& /*outcome*/) {
    session.AddQueryId(query_id);
  }
};

/// For an account's only server: sessions are in its memory. `clock` must outlive the registry.
std::unique_ptr<SessionRegistry> NewLocalSessions(const Clock& clock);

/// For one of several servers: sessions are in the metastore, and any server can continue one. Only an open
/// transaction stays with the server that began it. `account` must outlive the registry.
std::unique_ptr<SessionRegistry> NewSharedSessions(Account& account);

}  // namespace firn
