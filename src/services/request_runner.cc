#include "services/request_runner.h"

#include <fmt/format.h>

#include <utility>

#include "base/error_codes.h"
#include "base/log.h"
#include "data/value_text.h"
#include "services/statement_context.h"
#include "services/statements/handlers.h"
#include "sql/parser.h"
#include "sql/splitter.h"

namespace firn {
namespace {

constexpr int64_t kLongestTimeoutSeconds = 604'800;
constexpr int kAttempts = 5;

class RequestRunner {
 public:
  RequestRunner(Account& account, Session& session, const QueryRequest& request)
      : account_(account), session_(session), request_(request) {}

  void Run(const std::shared_ptr<Query>& query) {
    started_.push_back(query);
    Settle(*query, [&] { return RunAll(*query); });
    account_.queries().Retire(std::move(started_), Now());
  }

 private:
  int64_t Now() const { return account_.clock().Now(); }

  /// The session's, under the request's own parameters.
  SessionState CurrentState() const {
    SessionState state = session_.state();
    state.parameters.SetFromClient(request_.parameters);
    return state;
  }

  /// Ends `query` with what `body` gives or throws.
  void Settle(Query& query, FunctionRef<StatementResult()> body) {
    try {
      StatementResult result = body();
      result.session = CurrentState();
      session_.AddQueryId(query.id());
      query.Succeed(std::move(result), Now());
    } catch (...) {
      Error error = CurrentError();
      if (error.code() == errors::kInternal.code) {
        Log(LogLevel::kError, fmt::format("Query {}: {}", query.id().ToString(), error.what()));
      }
      session_.AddQueryId(query.id());
      query.Fail(std::move(error), Now());
    }
  }

  StatementResult RunAll(Query& query) {
    const SessionState state = CurrentState();
    const std::vector<std::string_view> texts = request_.text.contains(';')
                                                    ? SplitStatements(request_.text)
                                                    : std::vector<std::string_view>{request_.text};
    const int64_t wanted = state.parameters.GetNumber("MULTI_STATEMENT_COUNT");
    if (wanted != 0 && !texts.empty() && std::ssize(texts) != wanted) {
      throw Error(errors::kStatementCount,
                  fmt::format("Actual statement count {} did not match the desired statement count {}.",
                              texts.size(), wanted));
    }
    return texts.size() > 1 ? RunSeveral(query, texts) : RunStatement(query, state, 0);
  }

  StatementResult RunSeveral(const Query& parent, const std::vector<std::string_view>& texts) {
    if (request_.describe_only) throw NotImplemented("describing a multi-statement request");
    if (!request_.bindings.empty()) throw NotImplemented("bind values in a multi-statement request");
    StatementResult result{
        .type = StatementType::kMultiStatement,
        .rows =
            ResultSet::Status("Multiple statements executed successfully.", "multiple statement execution"),
    };
    for (const std::string_view text : texts) {
      const auto child = account_.queries().Add(parent.NewChild(std::string(text), Now()));
      started_.push_back(child);
      Settle(*child, [&] { return RunStatement(*child, CurrentState(), result.children.size()); });
      if (child->state() == QueryState::kFailed) throw Error(child->error());
      result.children.push_back({child->id(), child->result().type});
    }
    return result;
  }

  StatementResult RunStatement(Query& query, const SessionState& state, uint32_t step) {
    Cancellation& cancellation = query.control().cancellation;
    const int64_t timeout = state.parameters.GetNumber("STATEMENT_TIMEOUT_IN_SECONDS");
    cancellation.SetTimeout(timeout == 0 ? kLongestTimeoutSeconds : timeout);
    cancellation.Check();

    const ast::StatementPtr statement = Parse(query.origin().text, state);
    for (int attempt = 1;; ++attempt) {
      std::optional<StatementResult> result = Attempt(query, *statement, state, step, attempt < kAttempts);
      if (result) return std::move(*result);
    }
  }

  /// Gives nothing if it `may_retry` and another session took or dropped a name between its snapshot and its
  /// commit. Run again, as the later of the two, DROP IF EXISTS for one succeeds.
  std::optional<StatementResult> Attempt(Query& query, const ast::Statement& statement,
                                         const SessionState& state, uint32_t step, bool may_retry) {
    const std::unique_ptr<Transaction> transaction = account_.catalog().Begin(session_.id());
    StatementContext context(account_, session_, query, request_, state, *transaction);
    PreparedStatement prepared = Prepare(context, statement);
    context.Authorize();

    StatementResult result{.type = prepared.type,
                           .bind_count = static_cast<uint32_t>(statement.bind_keys.size()),
                           .array_bind_supported = prepared.takes_array_binds};
    if (request_.describe_only) {
      result.rows.columns = std::move(prepared.columns);
      return result;
    }
    prepared.run(result);

    context.cancellation().Check();
    if (context.used_transaction()) {
      try {
        Commit(*transaction, query, step);
      } catch (const Error& error) {
        if (may_retry && error.kind().compilation) return std::nullopt;
        throw;
      }
    } else {
      account_.catalog().NoteStatement(query.id(), context.snapshot().point());
    }
    context.Finish();
    return result;
  }

  ast::StatementPtr Parse(std::string_view text, const SessionState& state) const {
    const auto variable = [&](std::string_view name) -> std::optional<std::string> {
      const auto found = state.variables.find(name);
      if (found == state.variables.end()) return std::nullopt;
      const Expr& constant = *found->second.value;
      return FormatValue(constant.value, constant.type, state.parameters.overrides());
    };
    const auto bind = [&](std::string_view key) -> std::optional<std::string> {
      const auto found = request_.bindings.find(key);
      if (found == request_.bindings.end() || found->second.values.size() != 1) return std::nullopt;
      return found->second.values.front();
    };
    return ParseStatement(text,
                          {state.parameters.GetBoolean("QUOTED_IDENTIFIERS_IGNORE_CASE"), variable, bind});
  }

  void Commit(Transaction& transaction, const Query& query, uint32_t step) const {
    const std::optional<RequestKey> key =
        Uuid::Parse(request_.request_id).transform([&](Uuid id) { return RequestKey{id, step}; });
    transaction.AddStatement(query.id());
    // A resent request gets this far only if the registry has forgotten its first query.
    if (transaction.Commit(key).repeated) {
      throw Error(errors::kConflict,
                  fmt::format("Request {} has already been applied, and its result is no longer kept.",
                              request_.request_id));
    }
  }

  Account& account_;
  Session& session_;
  const QueryRequest& request_;
  QueryRegistry::Queries started_;
};

}  // namespace

void RunRequest(Account& account, Session& session, const QueryRequest& request,
                const std::shared_ptr<Query>& query) {
  RequestRunner(account, session, request).Run(query);
}

}  // namespace firn
