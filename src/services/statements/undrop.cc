#include <fmt/format.h>

#include <algorithm>

#include "services/object_names.h"
#include "services/statements/handlers.h"
#include "services/statements/object_options.h"

namespace firn {

PreparedStatement PrepareUndrop(StatementContext& context, const ast::Undrop& statement) {
  const ObjectKind kind = KindOf(statement.type);
  if (kind == ObjectKind::kAccount || !HoldsData(kind)) {
    throw NotImplemented(fmt::format("UNDROP {}", KindName(kind)));
  }
  const std::string& name = statement.name.last();
  const ObjectPtr parent = ResolveParent(context, kind, statement.name, "UNDROP");
  context.Require(parent, fmt::format("CREATE {}", KindName(kind)));
  const std::vector<ObjectPtr> dropped = context.snapshot().ListDropped(parent->id, kind);
  if (const auto latest = std::ranges::find(dropped, name, &Object::name); latest != dropped.end()) {
    context.Require(*latest, "OWNERSHIP");
  }
  return {.run = [&context, &name, parent, kind](StatementResult& result) {
    context.transaction().Undrop(parent->id, kind, name);
    result.rows = ResultSet::Status(fmt::format("{} {} successfully restored.", KindTitle(kind), name));
  }};
}

}  // namespace firn
