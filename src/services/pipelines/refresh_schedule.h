#pragma once

#include <cstdint>
#include <optional>

#include "catalog/snapshot.h"

/// The ScheduledKind of dynamic tables and materialized views.
namespace firn {

class Account;
class StatementContext;

std::optional<int64_t> RefreshDue(Account& account, const Snapshot& snapshot, const Object& table,
                                  int64_t last);
void RunScheduledRefresh(Account& account, const Object& table, int64_t due);

/// Whether the statement is one that RunScheduledRefresh runs.
bool IsScheduledRefresh(const StatementContext& context);

}  // namespace firn
