#include "sql/tasks.h"

#include "sql/grammar/grammar.h"

namespace firn::grammar {

std::unique_ptr<ast::Create> ReadTask(Cursor& in) {
  auto task = std::make_unique<ast::CreateTask>();
  ReadProperties(in, *task);
  if (in.Accept("AFTER")) task->after = ReadList(in, ReadObjectName);
  ReadProperties(in, *task);
  in.Refuse({"EXECUTE AS USER"});
  if (in.Accept("WHEN")) task->condition = ReadExpressionText(in);
  in.Expect("AS");
  task->body = ReadEmbeddedStatement(in);
  return task;
}

ast::StatementPtr ReadAlterTask(Cursor& in) {
  using enum ast::AlterTask::Action;
  auto alter = std::make_unique<ast::AlterTask>();
  alter->if_exists = in.Accept("IF EXISTS");
  alter->name = ReadObjectName(in);
  if (const std::string_view verb = in.AcceptAny({"ADD AFTER", "REMOVE AFTER"}); !verb.empty()) {
    alter->action = verb == "ADD AFTER" ? kAddAfter : kRemoveAfter;
    alter->after = ReadList(in, ReadObjectName);
  } else if (in.Accept("SET")) {
    RefusePolicies(in);
    in.Refuse({"EXECUTE AS USER"});
    alter->action = kSet;
    ReadOptions(in, alter->options);
    if (alter->options.empty()) in.Fail();
  } else if (in.Accept("UNSET")) {
    RefusePolicies(in);
    alter->action = kUnset;
    alter->unset = ReadList(in, ReadLabel);
  } else if (in.Accept("MODIFY AS")) {
    alter->action = kSetBody;
    alter->sql = ReadEmbeddedStatement(in);
  } else if (in.Accept("MODIFY WHEN")) {
    alter->action = kSetCondition;
    alter->sql = ReadExpressionText(in);
  } else if (in.Accept("REMOVE WHEN")) {
    alter->action = kSetCondition;
  } else {
    alter->action = in.ExpectAny({"RESUME", "SUSPEND"}) == "RESUME" ? kResume : kSuspend;
  }
  return alter;
}

ast::StatementPtr ReadExecuteTask(Cursor& in) {
  auto execute = std::make_unique<ast::ExecuteTask>();
  execute->name = ReadObjectName(in);
  in.Refuse({"RETRY LAST", "RETRY GRAPH RUN GROUP", "USING CONFIG"}, "EXECUTE TASK");
  execute->await = in.Accept("AWAIT");
  return execute;
}

}  // namespace firn::grammar
