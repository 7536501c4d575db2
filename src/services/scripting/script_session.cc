#include "services/scripting/script_session.h"

#include <fmt/format.h>

#include <utility>

#include "base/error_codes.h"
#include "compiler/binder/binder.h"
#include "compiler/binder/object_names.h"
#include "expr/evaluator.h"
#include "expr/typing.h"
#include "services/background/owner_session.h"
#include "services/request_runner.h"
#include "services/scripting/result_reader.h"
#include "services/session_transaction.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/session.h"

namespace firn {
namespace {

constexpr int kMostNestedScripts = 32;
constexpr ErrorKind kOtherScope{90'232, "P0000"};
constexpr ErrorKind kUnendedTransaction{90'233, "P0000"};

std::optional<ast::Transaction::Action> TransactionActionOf(std::string_view text) {
  const Token first = Lexer(text).Next();
  if (!first.Is("BEGIN") && !first.Is("START") && !first.Is("COMMIT") && !first.Is("ROLLBACK"))
    return std::nullopt;
  const ast::StatementPtr statement = ParseStatement(text);
  return statement->Is<ast::Transaction>() ? std::optional(statement->As<ast::Transaction>().action)
                                           : std::nullopt;
}

}  // namespace

ScriptSession::ScriptSession(StatementContext& context, const Object* procedure, bool owners_rights)
    : context_(context),
      caller_(context.session_for_script()),
      is_procedure_(procedure != nullptr),
      depth_(context.request().script != nullptr ? context.request().script->depth + 1 : 1),
      callers_transaction_(caller_.transaction().current_id()),
      unused_(context.account().catalog().Begin(caller_.id())) {
  if (depth_ > kMostNestedScripts) {
    throw Error(errors::kLimitExceeded,
                fmt::format("Calls are nested too deeply: the limit is {}.", kMostNestedScripts));
  }
  if (owners_rights) {
    const NameContext home = HomeOf(context.snapshot(), *procedure);
    owners_state_ = SessionState{.database = home.database,
                                 .schema = home.schema,
                                 .warehouse = context.state().warehouse,
                                 .role = context.snapshot().Find(procedure->owner)->name,
                                 .parameters = context.state().parameters};
    // Or else the caller could choose the tables that the owner reads.
    owners_state_->parameters.Unset("SEARCH_PATH");
  } else if (context.request().has_owners_rights()) {
    owners_state_ = context.state();
  }
}

ScriptSession::~ScriptSession() {
  if (!HasOwnTransaction()) return;
  SessionTransaction& transaction = session().transaction();
  {
    const SessionTransaction::Turn turn = transaction.TakeTurn(Cancellation());
    transaction.RollBack();
  }
  LeaveScope();
}

SessionState ScriptSession::State() const {
  if (owners_state_) return *owners_state_;
  SessionState state = session().state();
  state.parameters.SetFromClient(context_.request().parameters);
  return state;
}

Settings ScriptSession::settings() const {
  return {context_.account().clock().Now(), State().parameters.overrides()};
}

ScriptLink ScriptSession::Link(VariableLookup variable, bool bare_names) const {
  return {std::move(variable), bare_names, owners_state_.has_value(), depth_};
}

QueryRequest ScriptSession::Request(std::string text, const ScriptLink& link) const {
  const QueryRequest& outer = context_.request();
  return {.text = std::move(text),
          .parameters = outer.parameters,
          .script = &link,
          .task = outer.task,
          .serverless = outer.serverless};
}

std::shared_ptr<Query> ScriptSession::Run(std::string text, VariableLookup variable) {
  const ScriptLink link = Link(std::move(variable), /*bare_names=*/false);
  if (is_procedure_) EnterScope(text);
  return RunRequest(Request(std::move(text), link));
}

std::shared_ptr<Query> ScriptSession::RunRequest(const QueryRequest& request) {
  std::shared_ptr<Query> query = context_.query().NewChild(request.text, context_.account().clock().Now());
  RunUnattended(context_.account(), session(), State(), request, query);
  LeaveScope();
  if (query->state() == QueryState::kFailed) throw Error(query->error());
  return query;
}

ExprPtr ScriptSession::Evaluate(std::string_view expression, VariableLookup variable) {
  return EvaluateRow(fmt::format("SELECT ({})", expression), std::move(variable), /*bare_names=*/true)
      .front();
}

std::vector<ExprPtr> ScriptSession::EvaluateRow(std::string select, VariableLookup variable,
                                                bool bare_names) {
  const ScriptLink link = Link(std::move(variable), bare_names);
  const QueryRequest request = Request(std::move(select), link);
  try {
    return EvaluateInPlace(request);
  } catch (const Error& error) {
    if (!error.kind().compilation && error.code() != errors::kNotImplemented.code) throw;
  }
  // It has a subquery, or something else that only a query can compute or report.
  ResultReader rows(RunRequest(request), store());
  const std::vector<Value> row = rows.Next().value();
  std::vector<ExprPtr> values;
  values.reserve(row.size());
  for (size_t i = 0; i < row.size(); ++i) values.push_back(MakeConstant(row[i], rows.columns()[i].type));
  return values;
}

std::vector<ExprPtr> ScriptSession::EvaluateInPlace(const QueryRequest& request) const {
  SessionState state = State();
  const ast::StatementPtr statement = ParseRequest(request.text, request, state);
  Query unlisted(context_.query().origin());
  StatementContext context(context_.account(), session(), unlisted, request, std::move(state), *unused_,
                           context_.account().catalog().Read(caller_.id()));
  BindInputs inputs = context.bind_inputs();
  inputs.hooks.system_function = nullptr;
  std::vector<ExprPtr> values;
  for (const ast::SelectItem& item :
       statement->As<ast::QueryStatement>().query->body->As<ast::Select>().items)
    values.push_back(BindConstant(*item.value, inputs));
  context.Authorize();
  for (ExprPtr& value : values)
    value = MakeConstant(EvaluateConstant(value, context.settings()), value->type);
  return values;
}

ExprPtr ScriptSession::Convert(ExprPtr constant, const Type& type) const {
  if (constant->type == type) return constant;
  if (constant->value.is_null()) return MakeNull(type);
  const Settings current = settings();
  return MakeConstant(
      EvaluateConstant(BindCast(std::move(constant), type, CastMode::kExplicit, current), current), type);
}

bool ScriptSession::HasOwnTransaction() const {
  const uint64_t open = session().transaction().current_id();
  return is_procedure_ && open != 0 && open != callers_transaction_;
}

void ScriptSession::CheckTransactionEnded() const {
  if (!HasOwnTransaction()) return;
  throw Error(kUnendedTransaction,
              "Stored procedure execution error: Scoped transaction started in stored procedure is "
              "incomplete and it was rolled back.");
}

void ScriptSession::EnterScope(std::string_view text) {
  if (callers_transaction_ == 0 || session().transaction().current_id() != callers_transaction_) return;
  const std::optional<ast::Transaction::Action> action = TransactionActionOf(text);
  if (!action) return;
  if (action != ast::Transaction::Action::kBegin)
    throw Error(kOtherScope, "Modifying a transaction that has started at a different scope is not allowed.");
  scoped_ = std::make_unique<Session>(caller_.id(), caller_.user(), caller_.client(), caller_.state());
}

void ScriptSession::LeaveScope() {
  if (!scoped_ || scoped_->transaction().current_id() != 0) return;
  caller_.Update([&](SessionState& state) { state = scoped_->state(); });
  scoped_.reset();
}

}  // namespace firn
