#pragma once

#include <memory>

#include "services/account.h"
#include "services/query.h"
#include "services/session.h"
#include "services/sessions/session_registry.h"

namespace firn {

/// The life of a query. Takes each statement of `request` through parsing, preparation, authorization,
/// running and commit, stopping at the first that fails. Then ends `query` and retires it.
/// Call it from a base/thread.h Thread.
void RunRequest(Account& account, SessionRegistry& sessions, Session& session, const QueryRequest& request,
                const std::shared_ptr<Query>& query);

}  // namespace firn
