#pragma once

#include <span>
#include <string>

#include "services/control_functions.h"
#include "services/statement_context.h"
#include "sql/session.h"
#include "sql/tasks.h"

namespace firn {

// task_ddl.cc
PreparedStatement PrepareCreateTask(StatementContext& context, const ast::CreateTask& statement);
PreparedStatement PrepareAlterTask(StatementContext& context, const ast::AlterTask& statement);
PreparedStatement PrepareExecuteTask(StatementContext& context, const ast::ExecuteTask& statement);
/// SYSTEM$TASK_DEPENDENTS_ENABLE.
ExprPtr BindEnableDependents(StatementContext& context, const std::string& root, QueryEffects& effects);

// task_listings.cc
PreparedStatement PrepareShowTasks(StatementContext& context, const ast::Show& statement);
PreparedStatement PrepareDescribeTask(StatementContext& context, const ast::Describe& statement);
ResultSet TaskHistory(const StatementContext& context, const TableCall& call);
ResultSet TaskDependents(const StatementContext& context, const TableCall& call);
/// What follows the name in the CREATE TASK that would make it again.
std::string TaskClauses(const Snapshot& snapshot, const Object& object);

// task_functions.cc
/// The value of a SYSTEM$ function that tells of a task's run; null if `name` is not one.
ExprPtr BindTaskFunction(StatementContext& context, const std::string& name, std::span<const ExprPtr> args);
/// Likewise for one that changes something, as BindControlFunction's do.
ExprPtr BindTaskControl(StatementContext& context, const std::string& name, std::span<const ExprPtr> args,
                        QueryEffects& effects);

}  // namespace firn
