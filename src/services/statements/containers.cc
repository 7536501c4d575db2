#include <fmt/format.h>

#include "services/access/managed_access.h"
#include "services/statements/create.h"
#include "services/statements/handlers.h"

namespace firn {
namespace {

Object DraftContainer(StatementContext& context, const ast::CreateObject& statement) {
  if (statement.persistence == ast::Persistence::kTemporary) {
    throw NotImplemented(fmt::format("CREATE TEMPORARY {}", ast::ObjectTypeName(statement.type)));
  }
  RefuseOtherOptions(statement, {kManagedAccess});
  Object container = DraftObject(context, statement);
  SetManagedAccess(statement.options, container);
  return container;
}

}  // namespace

PreparedStatement PrepareCreateDatabase(StatementContext& context, const ast::CreateObject& statement) {
  return {
      .run = [&context, &statement, database = DraftContainer(context, statement)](StatementResult& result) {
        const std::optional<ObjectId> id = CreateObject(context, statement, database, result);
        if (!id) return;
        context.transaction().Create({.kind = ObjectKind::kSchema,
                                      .parent = *id,
                                      .name = std::string(kPublicSchema),
                                      .owner = database.owner,
                                      .persistence = database.persistence});
        Enter(context, database.name, kPublicSchema);
      }};
}

PreparedStatement PrepareCreateSchema(StatementContext& context, const ast::CreateObject& statement) {
  return {
      .run = [&context, &statement, schema = DraftContainer(context, statement)](StatementResult& result) {
        if (!CreateObject(context, statement, schema, result)) return;
        Enter(context, context.snapshot().Find(schema.parent)->name, schema.name);
      }};
}

}  // namespace firn
