#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "services/object_names.h"
#include "services/statements/listing.h"
#include "services/warehouses/settings.h"
#include "services/warehouses/statements.h"
#include "services/warehouses/virtual_warehouse.h"

namespace firn {
namespace {

struct Cell {
  ResultColumn column;
  Value value;
};

Cell Text(std::string name, std::string_view text) { return {{std::move(name)}, TextValue(text)}; }
Cell Number(std::string name, Value value) { return {{std::move(name), Type::Number()}, std::move(value)}; }
Cell Count(std::string name, size_t count) { return Number(std::move(name), Value::Integer(count)); }
Cell Time(std::string name, int64_t nanos) { return {{std::move(name), kListedTime}, TimeValue(nanos)}; }

std::string PropertyOf(const Object* object, std::string_view name, std::string_view otherwise) {
  if (object == nullptr || !object->properties.contains(name)) return std::string(otherwise);
  return object->properties.find(name)->second;
}

/// A row of SHOW WAREHOUSES. Drivers read its columns by position.
std::vector<Cell> Describe(const StatementContext& context, const Object& warehouse,
                           const WarehouseStatus& status) {
  const WarehouseSettings settings = WarehouseSettings::Of(warehouse);
  const ObjectPtr owner = context.snapshot().Find(warehouse.owner);
  const ObjectPtr user = context.snapshot().Find(kAccountObject, ObjectKind::kUser, context.session().user());
  const size_t available = status.is_started ? std::min(status.workers, status.size) : 0;
  const size_t pending = status.is_started ? status.size - available : 0;
  const auto share = [&](std::string name, size_t workers) {
    const size_t all = status.workers + pending;
    return Text(std::move(name), all == 0 ? "" : std::to_string(100 * workers / all));
  };
  return {
      Text("name", warehouse.name),
      Text("state", status.state),
      Text("type", "STANDARD"),
      Text("size", SizeName(settings.workers)),
      Count("min_cluster_count", 1),
      Count("max_cluster_count", 1),
      Count("started_clusters", status.is_started ? 1 : 0),
      Count("running", status.running),
      Count("queued", status.queued),
      {{"is_default"}, YesOrNo(PropertyOf(user.get(), "DEFAULT_WAREHOUSE", "") == warehouse.name)},
      {{"is_current"}, YesOrNo(context.state().warehouse == warehouse.name)},
      Number("auto_suspend",
             settings.auto_suspend_seconds == 0 ? Value() : Value::Integer(settings.auto_suspend_seconds)),
      {{"auto_resume"}, TrueOrFalse(settings.auto_resume)},
      share("available", available),
      share("provisioning", pending),
      share("quiescing", status.workers - available),
      share("other", 0),
      Time("created_on", warehouse.created.time),
      Time("resumed_on", std::max(status.resumed, warehouse.created.time)),
      Time("updated_on", std::max(warehouse.altered.time, warehouse.created.time)),
      Text("owner", owner == nullptr ? "" : owner->name),
      Text("comment", warehouse.comment.value_or("")),
      Text("enable_query_acceleration", "false"),
      Count("query_acceleration_max_scale_factor",
            std::stoul(PropertyOf(&warehouse, "QUERY_ACCELERATION_MAX_SCALE_FACTOR", "8"))),
      Text("resource_monitor", "null"),
      Count("actives", status.workers),
      Count("pendings", pending),
      Count("failed", 0),
      Count("suspended", status.is_started ? 0 : status.size),
      Text("uuid", std::to_string(warehouse.id)),
      Text("scaling_policy", PropertyOf(&warehouse, "SCALING_POLICY", "STANDARD")),
      Text("owner_role_type", "ROLE"),
      {{"resource_constraint"}, Value()},
  };
}

}  // namespace

PreparedStatement PrepareShowWarehouses(StatementContext& context, const ast::Show& statement) {
  if (statement.terse) throw NotImplemented("SHOW TERSE WAREHOUSES");
  std::vector<ResultColumn> heading;
  for (Cell& cell : Describe(context, {}, {})) heading.push_back(std::move(cell.column));
  ResultBuilder rows(std::move(heading));
  uint64_t room = statement.limit.value_or(UINT64_MAX);
  for (const ObjectPtr& warehouse : ObjectsInScope(context, statement, {ObjectKind::kWarehouse})) {
    if (!IsListed(context, statement, warehouse->name)) continue;
    if (room-- == 0) break;
    const WarehouseStatus status = context.account().warehouses().Get(warehouse->id)->Status(*warehouse);
    std::vector<Value> values;
    for (Cell& cell : Describe(context, *warehouse, status)) values.push_back(std::move(cell.value));
    rows.AddRow(std::move(values));
  }
  return Listing(StatementType::kShow, std::move(rows));
}

PreparedStatement PrepareShowWarehouseParameters(StatementContext& context, const ast::Show& statement) {
  ast::Name name = statement.in_name;
  if (name.empty()) name.parts = {context.CurrentWarehouse()->name};
  const ObjectPtr warehouse = ResolveObject(context, ObjectKind::kWarehouse, name, "SHOW", "");
  ResultBuilder rows({{"key"}, {"value"}, {"default"}, {"level"}, {"description"}, {"type"}});
  const auto add = [&](const std::string& key, int64_t WarehouseSettings::* setting,
                       std::string_view description) {
    if (!IsListed(context, statement, key)) return;
    rows.AddRow({TextValue(key), TextValue(std::to_string(WarehouseSettings::Of(*warehouse).*setting)),
                 TextValue(std::to_string(WarehouseSettings().*setting)),
                 TextValue(warehouse->properties.contains(key) ? "WAREHOUSE" : ""), TextValue(description),
                 TextValue("NUMBER")});
  };
  add("MAX_CONCURRENCY_LEVEL", &WarehouseSettings::max_concurrency,
      "Statements that run before the next must wait");
  add("STATEMENT_QUEUED_TIMEOUT_IN_SECONDS", &WarehouseSettings::queued_timeout_seconds,
      "Seconds that a statement waits for the warehouse");
  add("STATEMENT_TIMEOUT_IN_SECONDS", &WarehouseSettings::timeout_seconds,
      "Seconds that a statement may take");
  return Listing(StatementType::kShow, std::move(rows));
}

PreparedStatement PrepareDescribeWarehouse(StatementContext& context, const ast::Describe& statement) {
  const ObjectPtr warehouse = ResolveObject(context, ObjectKind::kWarehouse, statement.name, "DESCRIBE", "");
  ResultBuilder rows({{"created_on", kListedTime}, {"name"}, {"kind"}});
  rows.AddRow({TimeValue(warehouse->created.time), TextValue(warehouse->name), TextValue("WAREHOUSE")});
  return Listing(StatementType::kDescribe, std::move(rows));
}

}  // namespace firn
