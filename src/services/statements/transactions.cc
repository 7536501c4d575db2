#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "services/statements/handlers.h"
#include "services/statements/listing.h"

namespace firn {
namespace {

/// The user's own, or with IN ACCOUNT everyone's.
std::vector<TransactionInfo> TransactionsInScope(StatementContext& context, const ast::Show& statement) {
  const bool in_account = statement.in_type == ast::ObjectType::kAccount;
  const bool narrowed = statement.like || statement.starts_with || statement.limit || statement.terse;
  if (narrowed || !statement.in_name.empty() || (statement.in_type && !in_account)) {
    throw Error(errors::kInvalidStatement, fmt::format("SHOW {} takes only IN ACCOUNT.", statement.what));
  }
  std::vector<TransactionInfo> transactions = context.account().catalog().Transactions();
  if (in_account) {
    context.Require(context.snapshot().Find(kAccountObject), "OWNERSHIP");
  } else {
    std::erase_if(transactions,
                  [&](const TransactionInfo& each) { return each.user != context.session().user(); });
  }
  return transactions;
}

}  // namespace

PreparedStatement PrepareShowTransactions(StatementContext& context, const ast::Show& statement) {
  ResultBuilder rows({{"id", Type::Number()},
                      {"user"},
                      {"session", Type::Number()},
                      {"name"},
                      {"started_on", kListedTime},
                      {"state"},
                      {"scope", Type::Number()}});
  for (const TransactionInfo& transaction : TransactionsInScope(context, statement)) {
    rows.AddRow({Value::Integer(transaction.id), TextValue(transaction.user),
                 Value::Integer(transaction.session), TextValue(transaction.name),
                 TimeValue(transaction.started), TextValue("running"), Value::Integer(0)});
  }
  return Listing(StatementType::kShow, std::move(rows));
}

PreparedStatement PrepareShowLocks(StatementContext& context, const ast::Show& statement) {
  ResultBuilder rows({{"resource"},
                      {"type"},
                      {"transaction", Type::Number()},
                      {"transaction_started_on", kListedTime},
                      {"status"},
                      {"acquired_on", kListedTime},
                      {"query_id"},
                      {"session", Type::Number()}});
  const std::vector<LockInfo> locks = context.account().catalog().Locks();
  const std::vector<TransactionInfo> transactions = TransactionsInScope(context, statement);
  for (const LockInfo& lock : locks) {
    const auto transaction = std::ranges::find(transactions, lock.transaction, &TransactionInfo::id);
    const ObjectPtr table = context.snapshot().Find(lock.object);
    if (transaction == transactions.end() || table == nullptr) continue;
    rows.AddRow({TextValue(context.snapshot().QualifiedName(*table)), TextValue("PARTITIONS"),
                 Value::Integer(lock.transaction), TimeValue(transaction->started),
                 TextValue(lock.waiting ? "WAITING" : "HOLDING"),
                 lock.waiting ? Value() : TimeValue(lock.since), TextValue(lock.statement.ToString()),
                 Value::Integer(lock.session)});
  }
  return Listing(StatementType::kShow, std::move(rows));
}

}  // namespace firn
