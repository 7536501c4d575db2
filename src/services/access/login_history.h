#pragma once

#include "services/table_functions.h"

/// INFORMATION_SCHEMA.LOGIN_HISTORY and LOGIN_HISTORY_BY_USER. They show the session's user, and the users
/// that its roles own or monitor.
namespace firn {

ResultSet LoginHistoryOfAll(const StatementContext& context, const TableCall& call);
ResultSet LoginHistoryByUser(const StatementContext& context, const TableCall& call);

}  // namespace firn
