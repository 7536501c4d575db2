#pragma once

#include <span>

#include "services/background/scheduler.h"
#include "services/statement_context.h"
#include "sql/ddl.h"
#include "sql/session.h"

/// A pipe is a COPY statement with a load history of its own. Its properties hold the statement and two
/// switches.
namespace firn {

inline constexpr char kPipeDefinition[] = "DEFINITION";
inline constexpr char kPipeAutoIngest[] = "AUTO_INGEST";

PreparedStatement PrepareCreatePipe(StatementContext& context, const ast::CreateObject& statement);
/// ALTER PIPE ... REFRESH, which loads the files before it returns.
PreparedStatement PrepareRefreshPipe(StatementContext& context, const ast::Alter& statement);
PreparedStatement PrepareShowPipes(StatementContext& context, const ast::Show& statement);
PreparedStatement PrepareDescribePipe(StatementContext& context, const ast::Describe& statement);

/// ALTER PIPE ... SET PIPE_EXECUTION_PAUSED.
void SetPipeOption(const ast::Option& option, Object& pipe);

/// SYSTEM$PIPE_STATUS.
ExprPtr PipeStatus(StatementContext& context, std::span<const ExprPtr> args);

/// Looks for new files in the stages of AUTO_INGEST pipes.
ScheduledKind PipeSchedule();

}  // namespace firn
