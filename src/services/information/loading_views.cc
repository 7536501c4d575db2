#include <map>

#include "services/information/views.h"
#include "services/loading/descriptions.h"
#include "services/loading/load_journal.h"
#include "services/loading/pipes.h"
#include "services/statements/listing.h"

namespace firn::information {

NamedRows LoadHistory(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "SCHEMA_NAME FILE_NAME TABLE_NAME LAST_LOAD_TIME:t STATUS ROW_COUNT:n ROW_PARSED:n FIRST_ERROR_MESSAGE "
      "FIRST_ERROR_LINE_NUMBER:n FIRST_ERROR_CHARACTER_POSITION:n FIRST_ERROR_COL_NAME ERROR_COUNT:n "
      "ERROR_LIMIT:n");
  // An error quotes the file's data.
  std::map<ObjectId, ObjectPtr> readable;
  for (const ObjectPtr& table : VisibleObjects(context, database, {ObjectKind::kTable})) {
    if (context.rights().Has(*table, "SELECT")) readable[table->id] = table;
  }
  for (const LoadJob& job : ReadJournal(context.account(), 0)) {
    if (!readable.contains(job.table) || !job.pipe.empty()) continue;
    const Object& table = *readable[job.table];
    for (const JournalFile& each : job.files) {
      const LoadFault fault = each.report.first_fault.value_or(LoadFault());
      rows.Add({{"SCHEMA_NAME", TextValue(context.snapshot().Find(table.parent)->name)},
                {"FILE_NAME", TextValue(job.location + each.file.path)},
                {"TABLE_NAME", TextValue(table.name)},
                {"LAST_LOAD_TIME", TimeValue(job.time)},
                {"STATUS", TextValue(each.status())},
                {"ROW_COUNT", Value::Integer(each.rows_loaded())},
                {"ROW_PARSED", Value::Integer(each.report.rows_parsed)},
                {"FIRST_ERROR_MESSAGE", TextOrNull(fault.message)},
                {"FIRST_ERROR_LINE_NUMBER", CountOrNull(fault.line)},
                {"FIRST_ERROR_CHARACTER_POSITION", CountOrNull(fault.character)},
                {"FIRST_ERROR_COL_NAME", TextOrNull(fault.column)},
                {"ERROR_COUNT", Value::Integer(each.errors())},
                {"ERROR_LIMIT", Value::Integer(each.error_limit)}});
    }
  }
  return rows;
}

NamedRows Stages(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "STAGE_CATALOG STAGE_SCHEMA STAGE_NAME STAGE_URL STAGE_REGION STAGE_TYPE STAGE_OWNER COMMENT CREATED:t "
      "LAST_ALTERED:t");
  for (const ObjectPtr& stage : VisibleObjects(context, database, {ObjectKind::kStage})) {
    const std::string url = SummarizeStage(*stage).url;
    AddNamed(context.snapshot(), *stage, "STAGE", rows);
    AddHistory(context.snapshot(), *stage, "STAGE_OWNER", rows);
    rows.Extend({{"STAGE_URL", TextOrNull(url)},
                 {"STAGE_TYPE", TextValue(url.empty() ? "Internal Named" : "External Named")}});
  }
  return rows;
}

NamedRows Pipes(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "PIPE_CATALOG PIPE_SCHEMA PIPE_NAME PIPE_OWNER DEFINITION IS_AUTOINGEST_ENABLED "
      "NOTIFICATION_CHANNEL_NAME CREATED:t LAST_ALTERED:t COMMENT");
  for (const ObjectPtr& pipe : VisibleObjects(context, database, {ObjectKind::kPipe})) {
    AddNamed(context.snapshot(), *pipe, "PIPE", rows);
    AddHistory(context.snapshot(), *pipe, "PIPE_OWNER", rows);
    rows.Extend({{"DEFINITION", TextValue(pipe->properties.at(kPipeDefinition))},
                 {"IS_AUTOINGEST_ENABLED", YesNo(pipe->properties.contains(kPipeAutoIngest))}});
  }
  return rows;
}

}  // namespace firn::information
