#include "services/statements/create.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "data/decimal.h"
#include "data/scalar_text.h"
#include "services/object_names.h"

namespace firn {
namespace {

constexpr int kMaxRetentionDays = 90;

/// Options that Snowflake takes for what holds data, and Firn does not yet.
constexpr std::string_view kUnbuiltOptions[] = {
    "CATALOG",   "DEFAULT_DDL_COLLATION",           "ENABLE_SCHEMA_EVOLUTION", "EXTERNAL_VOLUME",
    "LOG_LEVEL", "MAX_DATA_EXTENSION_TIME_IN_DAYS", "STAGE_COPY_OPTIONS",      "STAGE_FILE_FORMAT",
};

bool HoldsData(ObjectKind kind) {
  return kind == ObjectKind::kDatabase || kind == ObjectKind::kSchema || kind == ObjectKind::kTable;
}

bool IsCommonOption(ObjectKind kind, std::string_view name) {
  if (name == "DATA_RETENTION_TIME_IN_DAYS") return HoldsData(kind);
  if (name == "CHANGE_TRACKING") return NamespaceOf(kind) == ObjectKind::kTable;
  return name == "COMMENT";
}

void ApplyCommonOption(const ast::Option& option, Object& object) {
  const auto require = [&](bool valid) {
    if (valid && option.kind != ast::Option::Kind::kList) return;
    throw Error(errors::kInvalidPropertyValue,
                fmt::format("invalid value [{}] for parameter '{}'", option.text, option.name));
  };
  if (option.name == "COMMENT") {
    require(true);
    object.comment = option.text;
  } else if (option.name == "CHANGE_TRACKING") {
    const std::optional<bool> on = ParseBoolean(option.text);
    require(on.has_value());
    object.change_tracking = *on;
  } else {
    Int128 days = 0;
    require(ParseDecimal(option.text, 2, 0, days) == ParseStatus::kOk && days >= 0 &&
            days <= (object.persistence == Persistence::kPermanent ? kMaxRetentionDays : 1));
    object.retention_days = static_cast<int>(days);
  }
}

Persistence PersistenceOf(const ast::Create& statement, ObjectKind kind, const Object& parent) {
  if (statement.persistence == ast::Persistence::kTemporary) return Persistence::kTemporary;
  const bool inherited = HoldsData(kind) && parent.persistence == Persistence::kTransient;
  return inherited || statement.persistence == ast::Persistence::kTransient ? Persistence::kTransient
                                                                            : Persistence::kPermanent;
}

/// What OR REPLACE would drop. A temporary object and a lasting one may share a name.
ObjectPtr FindReplaced(const StatementContext& context, const Object& object) {
  ObjectPtr found = context.snapshot().Find(object.parent, object.kind, object.name);
  const bool temporary = object.persistence == Persistence::kTemporary;
  if (found == nullptr || (found->persistence == Persistence::kTemporary) == temporary) return found;
  return temporary ? nullptr
                   : context.account().catalog().Read()->Find(object.parent, object.kind, object.name);
}

IfExists IfExistsOf(ast::OnConflict on_conflict) {
  if (on_conflict == ast::OnConflict::kFail) return IfExists::kFail;
  return on_conflict == ast::OnConflict::kReplace ? IfExists::kReplace : IfExists::kSkip;
}

}  // namespace

Object DraftObject(StatementContext& context, const ast::Create& statement) {
  const ObjectKind kind = KindOf(statement.type);
  const std::string verb = fmt::format("CREATE {}", KindName(kind));
  const ObjectPtr parent = ResolveParent(context, kind, statement.name, verb);
  Object object{.kind = kind,
                .parent = parent->id,
                .name = statement.name.last(),
                .owner = context.role().id,
                .persistence = PersistenceOf(statement, kind, *parent)};
  for (const ast::Option& option : statement.options) {
    if (IsCommonOption(kind, option.name)) ApplyCommonOption(option, object);
  }

  context.Require(parent, verb);
  if (statement.on_conflict == ast::OnConflict::kReplace) {
    if (const ObjectPtr replaced = FindReplaced(context, object)) {
      context.Require(replaced, "OWNERSHIP");
      if (statement.copy_grants) object.grants = replaced->grants;
    }
  }
  return object;
}

void RefuseOtherOptions(const ast::Create& statement, std::initializer_list<std::string_view> own) {
  const ObjectKind kind = KindOf(statement.type);
  for (const ast::Option& option : statement.options) {
    if (IsCommonOption(kind, option.name) || std::ranges::contains(own, option.name)) continue;
    if (HoldsData(kind) && std::ranges::contains(kUnbuiltOptions, option.name)) {
      throw NotImplemented(option.name, option.position);
    }
    throw Error(errors::kInvalidProperty,
                fmt::format("invalid property '{}' for '{}'", option.name, KindName(kind)));
  }
}

std::optional<ObjectId> CreateObject(StatementContext& context, const ast::Create& statement, Object object,
                                     StatementResult& result) {
  if (object.persistence == Persistence::kTemporary) {
    context.account().NoteTemporaryObject(context.session().id());
  }
  const std::string title = object.kind == ObjectKind::kStage ? "Stage area" : KindTitle(object.kind);
  const std::optional<ObjectId> id =
      context.transaction().Create(std::move(object), IfExistsOf(statement.on_conflict));
  const std::string& name = statement.name.last();
  result.rows = ResultSet::Status(id ? fmt::format("{} {} successfully created.", title, name)
                                     : fmt::format("{} already exists, statement succeeded.", name));
  return id;
}

}  // namespace firn
