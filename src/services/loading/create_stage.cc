#include "base/serial.h"
#include "services/loading/copy_options.h"
#include "services/loading/format_options.h"
#include "services/loading/stage.h"
#include "services/loading/statements.h"
#include "services/statements/create.h"

namespace firn {
namespace {

void SetFormat(StatementContext& context, const ast::Option& option, StageDetails& details) {
  const NameContext names = CurrentNames(context);
  details.format = ResolveFormat(context, names, option);
  details.format_name.clear();
  const ObjectPtr named = ResolveNamedFormat(context, names, option);
  if (!named || option.items.size() > 1) return;
  const ObjectPtr schema = context.snapshot().Find(named->parent);
  details.format_name = {context.snapshot().Find(schema->parent)->name, schema->name, named->name};
}

StageDetails ReadStageOptions(StatementContext& context, const ast::Options& given) {
  StageDetails details;
  for (const ast::Option& option : given) {
    if (option.name == "FILE_FORMAT") {
      SetFormat(context, option, details);
    } else if (option.name == "COPY_OPTIONS") {
      for (const ast::Option& item : options::Nested(option)) SetCopyOption(item, details.copy);
    } else if (option.name == "URL") {
      throw NotImplemented("external stages", option.position);
    } else if (option.name != "COMMENT") {
      throw options::Unknown(option,
                             {"DIRECTORY", "ENCRYPTION", "CREDENTIALS", "STORAGE_INTEGRATION", "ENDPOINT"});
    }
  }
  return details;
}

}  // namespace

PreparedStatement PrepareCreateStage(StatementContext& context, const ast::CreateObject& statement) {
  Object stage = DraftObject(context, statement);
  stage.details = Serialize(ReadStageOptions(context, statement.options));
  return {.run = [&context, &statement, stage](StatementResult& result) {
    const ObjectPtr namesake = context.snapshot().Find(stage.parent, stage.kind, stage.name);
    if (CreateObject(context, statement, stage, result) && namesake)
      DeleteFilesIfDropped(context, namesake->id);
  }};
}

PreparedStatement PrepareCreateFileFormat(StatementContext& context, const ast::CreateObject& statement) {
  Object format = DraftObject(context, statement);
  format.details = Serialize(WithFormatOptions({}, statement.options, "COMMENT"));
  return {.run = [&context, &statement, format](StatementResult& result) {
    CreateObject(context, statement, format, result);
  }};
}

}  // namespace firn
