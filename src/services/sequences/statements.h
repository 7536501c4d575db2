#pragma once

#include <optional>
#include <string>

#include "services/statement_context.h"
#include "sql/ddl.h"
#include "sql/session.h"

namespace firn {

PreparedStatement PrepareCreateSequence(StatementContext& context, const ast::CreateObject& statement);
/// ALTER SEQUENCE ... SET. Returns false for an option that is not a sequence's own.
bool SetSequenceOption(const ast::Option& option, Object& sequence);
PreparedStatement PrepareShowSequences(StatementContext& context, const ast::Show& statement);
PreparedStatement PrepareDescribeSequence(StatementContext& context, const ast::Describe& statement);

/// The sequence behind an AUTOINCREMENT column. Throws for a step of zero.
Sequence DefineIdentity(const ast::AutoIncrement& written);
/// Gives a new clone, and all that it contains, counters of their own.
void ForkCounters(Catalog& catalog, Transaction& transaction, ObjectId clone);

/// What DESCRIBE shows as the column's default.
std::optional<std::string> DefaultText(const Snapshot& snapshot, const TableColumn& column);

}  // namespace firn
