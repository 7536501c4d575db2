#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "compiler/changes/materialization.h"
#include "compiler/changes/stream.h"
#include "services/object_names.h"
#include "services/pipelines/refresh_options.h"
#include "services/pipelines/statements.h"
#include "services/statements/listing.h"
#include "services/upkeep/clustering_state.h"

namespace firn {
namespace {

Value TimeOrNull(std::optional<int64_t> time) { return time ? TimeValue(*time) : Value(); }

/// The cells that all three listings have.
struct CommonCells {
  CommonCells(const Snapshot& catalog, const Object& object) {
    const ObjectPtr parent = catalog.Find(object.parent);
    const ObjectPtr role = catalog.Find(object.owner);
    created = TimeValue(object.created.time);
    name = TextValue(object.name);
    database = TextValue(catalog.Find(parent->parent)->name);
    schema = TextValue(parent->name);
    owner = TextValue(role ? role->name : "");
    comment = TextValue(object.comment.value_or(""));
  }

  Value created;
  Value name;
  Value database;
  Value schema;
  Value owner;
  Value comment;
};

using RowMaker = std::vector<Value> (*)(const StatementContext&, const Object&);

PreparedStatement ShowKind(StatementContext& context, const ast::Show& statement, ObjectKind kind,
                           std::vector<ResultColumn> heading, RowMaker row_of) {
  ResultBuilder rows(std::move(heading));
  uint64_t room = statement.limit.value_or(UINT64_MAX);
  for (const ObjectPtr& object : ObjectsInScope(context, statement, {kind})) {
    if (!IsListed(context, statement, object->name)) continue;
    if (room-- == 0) break;
    rows.AddRow(row_of(context, *object));
  }
  return Listing(StatementType::kShow, std::move(rows));
}

std::string StreamSourceName(const Snapshot& catalog, const changes::StreamState& state) {
  const ObjectPtr source = catalog.Find(state.objects.front());
  return source ? catalog.QualifiedName(*source) : state.source_name;
}

std::vector<ResultColumn> StreamHeading() {
  return {{"created_on", kListedTime},
          {"name"},
          {"database_name"},
          {"schema_name"},
          {"owner"},
          {"comment"},
          {"table_name"},
          {"source_type"},
          {"base_tables"},
          {"type"},
          {"stale"},
          {"mode"},
          {"stale_after", kListedTime},
          {"invalid_reason"},
          {"owner_role_type"}};
}

std::vector<Value> StreamRow(const StatementContext& context, const Object& stream) {
  const Snapshot& catalog = context.snapshot();
  const CommonCells common(catalog, stream);
  const changes::StreamState state = changes::StreamState::Of(stream);
  std::vector<std::string> tables;
  for (const HistoryHold& hold : stream.holds) {
    if (const ObjectPtr table = catalog.Find(hold.table)) tables.push_back(catalog.QualifiedName(*table));
  }
  const std::optional<std::string> why_stale = changes::WhyStale(catalog, stream);
  return {common.created,
          common.name,
          common.database,
          common.schema,
          common.owner,
          common.comment,
          TextValue(StreamSourceName(catalog, state)),
          TextValue(state.source_kind == ObjectKind::kDynamicTable ? "Dynamic Table"
                                                                   : KindTitle(state.source_kind)),
          TextValue(fmt::format("{}", fmt::join(tables, ", "))),
          TextValue("DELTA"),
          TrueOrFalse(why_stale.has_value()),
          TextValue(state.append_only ? "APPEND_ONLY" : "DEFAULT"),
          tables.size() == stream.holds.size() ? TimeValue(changes::StaleAfter(catalog, stream)) : Value(),
          TextValue(why_stale.value_or("N/A")),
          TextValue("ROLE")};
}

std::vector<Value> TerseStreamRow(const StatementContext& context, const Object& stream) {
  const Snapshot& catalog = context.snapshot();
  const CommonCells common(catalog, stream);
  return {common.created,     common.name,
          TextValue("DELTA"), common.database,
          common.schema,      TextValue(StreamSourceName(catalog, changes::StreamState::Of(stream)))};
}

std::vector<Value> DynamicTableRow(const StatementContext& context, const Object& table) {
  const Snapshot& catalog = context.snapshot();
  const CommonCells common(catalog, table);
  const TableVersionPtr version = catalog.Version(table.id);
  const auto property = [&](std::string_view name) {
    const std::string value = RefreshProperty(table, name);
    return value.empty() ? Value() : TextValue(value);
  };
  return {common.created,
          common.name,
          common.database,
          common.schema,
          TextValue(DescribeClusterKeys(table.table.cluster_keys)),
          Value::Integer(version->rows()),
          Value::Integer(version->summary().bytes),
          common.owner,
          property(kTargetLag),
          property(kRefreshMode),
          property(kRefreshModeReason),
          property(kRefreshWarehouse),
          common.comment,
          TextValue(table.view.statement),
          TextValue(IsReclustered(table) ? "ON" : "OFF"),
          TextValue(SuspendedSince(table) ? "SUSPENDED" : "ACTIVE"),
          TimeOrNull(SuspendedSince(table)),
          TrueOrFalse(table.cloned_from != 0),
          TrueOrFalse(false),
          TrueOrFalse(false),
          TimeOrNull(changes::Materialization::Of(table).data_time),
          TextValue("ROLE"),
          Value(),
          property(kInitializationWarehouse),
          TextValue(StandsAlone(table) ? "DISABLE" : "ENABLE")};
}

std::vector<Value> MaterializedViewRow(const StatementContext& context, const Object& view) {
  const Snapshot& catalog = context.snapshot();
  const CommonCells common(catalog, view);
  const TableVersionPtr version = catalog.Version(view.id);
  const std::optional<int64_t> data_time = changes::Materialization::Of(view).data_time;
  ObjectPtr source;
  bool is_invalid = false;
  int64_t behind = 0;
  for (const HistoryHold& hold : view.holds) {
    const ObjectPtr table = catalog.Find(hold.table);
    if (!source) source = table;
    is_invalid |= !table;
    if (table && data_time && catalog.Version(table->id)->point().commit > hold.from)
      behind = (catalog.point().time - *data_time) / kNanosPerSecond;
  }
  const std::optional<CommonCells> from =
      source ? std::optional(CommonCells(catalog, *source)) : std::nullopt;
  return {common.created,
          common.name,
          TextValue(""),
          common.database,
          common.schema,
          TextValue(DescribeClusterKeys(view.table.cluster_keys)),
          Value::Integer(version->rows()),
          Value::Integer(version->summary().bytes),
          from ? from->database : Value(),
          from ? from->schema : Value(),
          from ? from->name : Value(),
          TimeOrNull(data_time),
          TimeValue(version->point().time),
          common.owner,
          TrueOrFalse(is_invalid),
          is_invalid ? TextValue("A table that it read was dropped or replaced.") : Value(),
          TextValue(fmt::format("{}s", behind)),
          common.comment,
          TextValue(view.view.secure && !context.rights().Owns(view) ? "" : view.view.statement),
          TrueOrFalse(view.view.secure),
          TextValue(IsReclustered(view) ? "ON" : "OFF"),
          TextValue("ROLE")};
}

}  // namespace

PreparedStatement PrepareShowStreams(StatementContext& context, const ast::Show& statement) {
  if (!statement.terse) return ShowKind(context, statement, ObjectKind::kStream, StreamHeading(), StreamRow);
  return ShowKind(
      context, statement, ObjectKind::kStream,
      {{"created_on", kListedTime}, {"name"}, {"kind"}, {"database_name"}, {"schema_name"}, {"tableOn"}},
      TerseStreamRow);
}

PreparedStatement PrepareDescribeStream(StatementContext& context, const ast::Describe& statement) {
  const ObjectPtr stream = ResolveObject(context, ObjectKind::kStream, statement.name, "DESCRIBE", "");
  CheckKind(*stream, ObjectKind::kStream);
  ResultBuilder rows(StreamHeading());
  rows.AddRow(StreamRow(context, *stream));
  return Listing(StatementType::kDescribe, std::move(rows));
}

PreparedStatement PrepareShowDynamicTables(StatementContext& context, const ast::Show& statement) {
  // clang-format off
  return ShowKind(context, statement, ObjectKind::kDynamicTable,
      {{"created_on", kListedTime}, {"name"}, {"database_name"}, {"schema_name"}, {"cluster_by"},
       {"rows", Type::Number()}, {"bytes", Type::Number()}, {"owner"}, {"target_lag"}, {"refresh_mode"},
       {"refresh_mode_reason"}, {"warehouse"}, {"comment"}, {"text"}, {"automatic_clustering"},
       {"scheduling_state"}, {"last_suspended_on", kListedTime}, {"is_clone"}, {"is_replica"}, {"is_iceberg"},
       {"data_timestamp", kListedTime}, {"owner_role_type"}, {"immutable_where"}, {"initialization_warehouse"},
       {"scheduler"}},
      DynamicTableRow);
  // clang-format on
}

PreparedStatement PrepareShowMaterializedViews(StatementContext& context, const ast::Show& statement) {
  // clang-format off
  return ShowKind(context, statement, ObjectKind::kMaterializedView,
      {{"created_on", kListedTime}, {"name"}, {"reserved"}, {"database_name"}, {"schema_name"}, {"cluster_by"},
       {"rows", Type::Number()}, {"bytes", Type::Number()}, {"source_database_name"}, {"source_schema_name"},
       {"source_table_name"}, {"refreshed_on", kListedTime}, {"compacted_on", kListedTime}, {"owner"},
       {"invalid"}, {"invalid_reason"}, {"behind_by"}, {"comment"}, {"text"}, {"is_secure"},
       {"automatic_clustering"}, {"owner_role_type"}},
      MaterializedViewRow);
  // clang-format on
}

}  // namespace firn
