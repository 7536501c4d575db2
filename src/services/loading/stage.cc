#include "services/loading/stage.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "base/serial.h"
#include "compiler/binder/object_names.h"
#include "services/loading/format_options.h"
#include "sql/parser.h"

namespace firn {
namespace {

ObjectPtr ResolveOwner(StatementContext& context, const NameContext& names,
                       const ast::StageLocation& location, StageUse use) {
  using Kind = ast::StageLocation::Kind;
  const Snapshot& catalog = context.snapshot();
  if (location.kind == Kind::kUrl) throw NotImplemented("external stages", location.position);
  if (location.kind == Kind::kUser) {
    ObjectPtr user = catalog.Find(kAccountObject, ObjectKind::kUser, context.session().user());
    if (!user) throw Error(errors::kUnknownObject, "Stage '~' does not exist or not authorized.");
    return user;
  }
  if (location.kind == Kind::kNamed) {
    ObjectPtr stage = ResolveObject(catalog, names, ObjectKind::kStage, location.name, "STAGE");
    context.Require(stage, use == StageUse::kRead ? "READ" : "WRITE");
    return stage;
  }
  ObjectPtr table = FindObject(catalog, names, ObjectKind::kTable, location.name, "STAGE");
  if (!table || table->kind != ObjectKind::kTable) {
    throw Error(errors::kUnknownObject,
                fmt::format("Stage '%{}' does not exist or not authorized.", location.name.last()));
  }
  context.Require(table, "OWNERSHIP");
  return table;
}

ObjectPtr UseFormat(StatementContext& context, const NameContext& names, const ast::Name& name) {
  ObjectPtr format = ResolveObject(context.snapshot(), names, ObjectKind::kFileFormat, name, "FILE FORMAT");
  context.Require(format, "USAGE");
  return format;
}

}  // namespace

StageDetails StagePlace::Details() const {
  return owner->kind == ObjectKind::kStage ? Deserialize<StageDetails>(owner->details) : StageDetails();
}

std::string StagePlace::NameOf(const StagedFile& file) const {
  return owner->kind == ObjectKind::kStage ? AsciiLower(owner->name) + "/" + file.path : file.path;
}

std::vector<StagedFile> StagePlace::List(const ast::Options& options) const {
  std::vector<StagedFile> found = files.List(path);
  const ast::Option* option = ast::FindOption(options, "PATTERN");
  if (option == nullptr) return found;
  const RE2 pattern(options::Text(*option), RE2::Quiet);
  if (!pattern.ok()) {
    throw Error(errors::kBadRegex,
                fmt::format("Invalid regular expression: '{}', {}", option->text, pattern.error()));
  }
  std::erase_if(found, [&](const StagedFile& file) {
    return !RE2::FullMatch(file.path, pattern) && !RE2::FullMatch(NameOf(file), pattern);
  });
  return found;
}

NameContext CurrentNames(const StatementContext& context) {
  return {context.state().database, context.state().schema};
}

StagePlace ResolveStage(StatementContext& context, const NameContext& names,
                        const ast::StageLocation& location, StageUse use) {
  const ObjectPtr owner = ResolveOwner(context, names, location, use);
  return {owner, StageFiles(context.account().store(), owner->id), CleanStagePath(location.path)};
}

void DeleteFilesIfDropped(StatementContext& context, ObjectId stage) {
  context.AfterCommit([&account = context.account(), session = context.session().id(), stage] {
    if (!account.catalog().Read(session)->Find(stage)) StageFiles(account.store(), stage).RemoveAll();
  });
}

std::vector<ObjectId> TemporaryStages(const Snapshot& snapshot) {
  std::vector<ObjectId> stages;
  for (const ObjectPtr& database : snapshot.List(kAccountObject, ObjectKind::kDatabase)) {
    for (const ObjectPtr& schema : snapshot.List(database->id, ObjectKind::kSchema)) {
      for (const ObjectKind kind : {ObjectKind::kStage, ObjectKind::kTable}) {
        for (const ObjectPtr& object : snapshot.List(schema->id, kind)) {
          if (object->persistence == Persistence::kTemporary) stages.push_back(object->id);
        }
      }
    }
  }
  return stages;
}

ObjectPtr ResolveNamedFormat(StatementContext& context, const NameContext& names, const ast::Option& option) {
  const bool is_list = option.kind == ast::Option::Kind::kList;
  const ast::Option* name = is_list ? ast::FindOption(options::Nested(option), "FORMAT_NAME") : &option;
  return name == nullptr ? nullptr : UseFormat(context, names, ParseName(options::Text(*name)));
}

FileFormat ResolveFormat(StatementContext& context, const NameContext& names, const ast::Option& option) {
  const ObjectPtr named = ResolveNamedFormat(context, names, option);
  return WithFormatOptions(named ? Deserialize<FileFormat>(named->details) : FileFormat(), option.items,
                           "FORMAT_NAME");
}

FileFormat FormatFor(StatementContext& context, const NameContext& names, const StagePlace& place,
                     const ast::Options& options) {
  if (const ast::Option* option = ast::FindOption(options, "FILE_FORMAT"))
    return ResolveFormat(context, names, *option);
  StageDetails details = place.Details();
  if (details.format_name.empty()) return std::move(details.format);
  return Deserialize<FileFormat>(UseFormat(context, names, {std::move(details.format_name)})->details);
}

}  // namespace firn
