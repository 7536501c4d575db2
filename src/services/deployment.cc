#include "services/deployment.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "services/account.h"
#include "services/login.h"
#include "services/request_runner.h"
#include "services/secrets.h"
#include "services/session_transaction.h"
#include "services/sessions/session_registry.h"
#include "services/statement_threads.h"
#include "services/stores.h"
#include "services/upkeep/upkeep.h"

namespace firn {
namespace {

constexpr size_t kMaxRunningStatements = 512;
constexpr size_t kLeastUpkeepBytes = size_t{64} << 20;
constexpr size_t kSigningKeyLength = 44;

std::string SharedSigningKey(Catalog& catalog) {
  const RecordStore secrets = catalog.Records(kSecretRecords);
  std::optional<std::string> key = secrets.Get("url");
  if (!key) {
    secrets.Update("url", Durability::kSynced, [&](std::optional<std::string>& stored) {
      if (!stored) stored = RandomSecret(kSigningKeyLength);
      key = stored;
    });
  }
  return *key;
}

}  // namespace

struct Deployment::State {
  State(const DeploymentOptions& options, FunctionRef<Stores()> open)
      : test_controls(options.test_controls),
        stores(open()),
        account(stores.Pair(clock).accounts.front(), *stores.metastore, *stores.objects, clock, options) {}

  const bool test_controls;
  Clock clock;
  const Stores stores;
  Account account;
  const std::string signing_key = SharedSigningKey(account.catalog());
  PasswordChecker passwords;
  const std::unique_ptr<SessionRegistry> sessions =
      stores.metastore->exclusive() ? NewLocalSessions(clock) : NewSharedSessions(account);
  std::optional<Upkeep> upkeep;
  StatementThreads threads{kMaxRunningStatements};  // Last, so that statements end before the rest does.
};

Deployment::Deployment(const DeploymentOptions& options)
    : Deployment(options, [&] { return Stores(options); }) {}

Deployment::Deployment(const DeploymentOptions& options, FunctionRef<Stores()> open)
    : state_(std::make_unique<State>(options, open)) {
  state_->upkeep.emplace(account(),
                         UpkeepOptions{.memory_bytes = std::max(options.memory_bytes / 8, kLeastUpkeepBytes),
                                       .shared = !state_->stores.metastore->exclusive(),
                                       .start_paused = options.test_controls,
                                       .end_dead_sessions = [this] { EndDeadSessions(); }});
}

Deployment::~Deployment() {
  state_->upkeep.reset();
  CancelAll();
  for (const auto& session : state_->sessions->Owned()) {
    try {
      Close(session);
    } catch (const Error& error) {
      Log(LogLevel::kWarning, fmt::format("Session {} is left to expire: {}", session->id(), error.what()));
    }
  }
}

const std::optional<std::string>& Deployment::generated_password() const {
  return state_->account.generated_password();
}

SessionTicket Deployment::Login(std::string_view user, std::string_view password,
                                const SessionOptions& options) {
  const SnapshotPtr snapshot = account().catalog().Read();
  const ObjectPtr found = CheckPassword(*snapshot, state_->passwords, user, password);
  for (const auto& abandoned : state_->sessions->Expired()) Close(abandoned);
  return state_->sessions->Add(StartSession(*snapshot, *found, options));
}

std::shared_ptr<Session> Deployment::OpenTrustedSession(const SessionOptions& options) {
  const SnapshotPtr snapshot = account().catalog().Read();
  const ObjectPtr admin = snapshot->Find(kAccountObject, ObjectKind::kUser, kAdminUser);
  FIRN_CHECK(admin != nullptr);
  std::shared_ptr<Session> session = StartSession(*snapshot, *admin, options);
  state_->sessions->AddTrusted(session);
  return session;
}

std::shared_ptr<Session> Deployment::Authenticate(std::string_view token) {
  return state_->sessions->Authenticate(token);
}

SessionTicket Deployment::Renew(std::string_view master_token) {
  return state_->sessions->Renew(master_token);
}

void Deployment::Close(const std::shared_ptr<Session>& session) {
  state_->sessions->Remove(session->id());
  const QueryRegistry::Queries running = account().queries().Running(session->id());
  for (const auto& query : running) query->Cancel();
  for (const auto& query : running) query->Wait();
  {
    const SessionTransaction::Turn turn = session->transaction().TakeTurn(Cancellation());
    session->transaction().RollBack();
  }
  try {
    account().DropTemporaryObjects(session->id());
  } catch (const Error& error) {
    Log(LogLevel::kWarning, fmt::format("The temporary objects of session {} are left to upkeep: {}",
                                        session->id(), error.what()));
  }
}

void Deployment::EndDeadSessions() {
  for (const auto& abandoned : state_->sessions->Expired()) Close(abandoned);
  std::vector<SessionId> dead = account().SessionsWithTemporaryObjects();
  for (const SessionId open : state_->sessions->OpenIds()) std::erase(dead, open);
  for (const SessionId session : dead) account().DropTemporaryObjects(session);
}

std::shared_ptr<Query> Deployment::Submit(const std::shared_ptr<Session>& session, QueryRequest request) {
  auto query = std::make_shared<Query>(Query::Origin{.session_id = session->id(),
                                                     .user = session->user(),
                                                     .warehouse = session->state().warehouse,
                                                     .text = request.text,
                                                     .request_id = request.request_id,
                                                     .start_time = clock().Now()});
  if (auto first = account().queries().Add(query); first != query) return first;
  try {
    state_->threads.Start(
        [&account = account(), &sessions = *state_->sessions, session, query, request = std::move(request)] {
          RunRequest(account, sessions, *session, request, query);
        });
  } catch (...) {
    query->Fail(CurrentError(), clock().Now());
    account().history().Add(query);
    account().queries().Retire({query}, clock().Now());
  }
  return query;
}

std::shared_ptr<Query> Deployment::FindQuery(const Session& session, Uuid query_id) {
  std::shared_ptr<Query> query = account().history().Find(query_id);
  return query != nullptr && query->origin().user == session.user() ? query : nullptr;
}

std::shared_ptr<Query> Deployment::FindRequest(const Session& session, std::string_view request_id) {
  return account().queries().FindRequest(session.id(), request_id);
}

void Deployment::CancelAll() {
  for (const auto& query : account().queries().Running()) query->Cancel();
}

ObjectStore& Deployment::store() { return account().store(); }
const std::string& Deployment::signing_key() const { return state_->signing_key; }
Clock& Deployment::clock() { return state_->clock; }
Account& Deployment::account() { return state_->account; }
Upkeep& Deployment::upkeep() { return *state_->upkeep; }
bool Deployment::test_controls() const { return state_->test_controls; }

}  // namespace firn
