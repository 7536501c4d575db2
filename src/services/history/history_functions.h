#pragma once

#include "services/statement_context.h"

/// SQL's view of the history. A user sees their own statements, and the role ACCOUNTADMIN everyone's.
namespace firn {

ResultSet QueryHistoryOfAll(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryBySession(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryByUser(const StatementContext& context, const TableCall& call);
ResultSet QueryHistoryByWarehouse(const StatementContext& context, const TableCall& call);
ResultSet QueryOperatorStats(const StatementContext& context, const TableCall& call);

}  // namespace firn
