#pragma once

#include <memory>
#include <span>
#include <vector>

#include "services/statement_context.h"

/// SQL's view of the history. A user sees their own statements, and the role ACCOUNTADMIN everyone's.
namespace firn {

ResultSet QueryHistoryOfAll(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryBySession(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryByUser(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryByWarehouse(const StatementContext& context, const TableCall& call);
ResultSet QueryOperatorStats(const StatementContext& context, const TableCall& call);

/// The value of SYSTEM$CANCEL_QUERY. It cancels nothing yet, but adds the statement to `to_cancel`.
ExprPtr BindCancelQuery(const StatementContext& context, std::span<const ExprPtr> args,
                        std::vector<std::shared_ptr<Query>>& to_cancel);

}  // namespace firn
