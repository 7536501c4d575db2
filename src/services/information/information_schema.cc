#include "services/information/information_schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "catalog/routine.h"
#include "compiler/binder/object_names.h"
#include "results/driver_types.h"
#include "services/information/views.h"
#include "services/statements/listing.h"

namespace firn {
namespace information {
namespace {

struct View {
  std::string_view name;
  NamedRows (*rows)(const StatementContext&, const Object& database);
};

constexpr View kViews[] = {
    {"APPLICABLE_ROLES", ApplicableRoles},
    {"COLUMNS", Columns},
    {"DATABASES", Databases},
    {"ENABLED_ROLES", EnabledRoles},
    {"FILE_FORMATS", FileFormats},
    {"FUNCTIONS", Functions},
    {"INFORMATION_SCHEMA_CATALOG_NAME", CatalogName},
    {"LOAD_HISTORY", LoadHistory},
    {"OBJECT_PRIVILEGES", ObjectPrivileges},
    {"PIPES", Pipes},
    {"PROCEDURES", Procedures},
    {"REFERENTIAL_CONSTRAINTS", ReferentialConstraints},
    {"SCHEMATA", Schemata},
    {"SEQUENCES", Sequences},
    {"STAGES", Stages},
    {"TABLES", Tables},
    {"TABLE_CONSTRAINTS", TableConstraints},
    {"TABLE_PRIVILEGES", TablePrivileges},
    {"USAGE_PRIVILEGES", UsagePrivileges},
    {"VIEWS", Views},
};

constexpr std::string_view kMissingViews[] = {"ELEMENT_TYPES",         "EVENT_TABLES",
                                              "EXTERNAL_TABLES",       "FIELDS",
                                              "HYBRID_TABLES",         "INDEXES",
                                              "INDEX_COLUMNS",         "PACKAGES",
                                              "REPLICATION_DATABASES", "TABLE_STORAGE_METRICS"};

}  // namespace

void AddNamed(const Snapshot& snapshot, const Object& object, std::string_view prefix, NamedRows& rows) {
  const NameContext home = HomeOf(snapshot, object);
  rows.Add({{fmt::format("{}_CATALOG", prefix), TextValue(home.database)},
            {fmt::format("{}_SCHEMA", prefix), TextValue(home.schema)},
            {fmt::format("{}_NAME", prefix), TextValue(PlainName(object))}});
}

void AddHistory(const Snapshot& snapshot, const Object& object, std::string_view owner_column,
                NamedRows& rows) {
  const int64_t written = HasFiles(object.kind) ? snapshot.Version(object.id)->point().time : 0;
  rows.Extend({{owner_column, object.owner == 0 ? Value() : TextValue(OwnerOf(snapshot, object))},
               {"CREATED", TimeValue(object.created.time)},
               {"LAST_ALTERED", TimeValue(std::max({object.created.time, object.altered.time, written}))},
               {"COMMENT", OptionalText(object.comment)}});
}

void AddTypeSizes(const Type& type, NamedRows& rows) {
  if (type.id == TypeId::kNumber) {
    rows.Extend({{"NUMERIC_PRECISION", Value::Integer(type.precision)},
                 {"NUMERIC_PRECISION_RADIX", Value::Integer(10)},
                 {"NUMERIC_SCALE", Value::Integer(type.scale)}});
  }
  if (type.id == TypeId::kText) {
    rows.Extend({{"CHARACTER_MAXIMUM_LENGTH", Value::Integer(type.length)},
                 {"CHARACTER_OCTET_LENGTH", Value::Integer(*DescribeForDrivers(type).byte_length)}});
  }
}

}  // namespace information

ResultSet ReadInformationView(const StatementContext& context, const Object& database,
                              std::string_view name) {
  for (const information::View& view : information::kViews) {
    if (view.name == name) return view.rows(context, database).Builder().Finish();
  }
  if (std::ranges::contains(information::kMissingViews, name))
    throw NotImplemented(fmt::format("INFORMATION_SCHEMA.{}", name));
  throw Error(errors::kUnknownTable,
              fmt::format("Object '{}.INFORMATION_SCHEMA.{}' does not exist or not authorized.",
                          database.name, name));
}

ObjectPtr InformationSchemaOf(const Object& database, ObjectId owner) {
  return std::make_shared<const Object>(
      Object{.kind = ObjectKind::kSchema,
             .parent = database.id,
             .name = std::string(kInformationSchema),
             .owner = owner,
             .comment = "Views describing the contents of schemas in this database",
             .created = database.created});
}

}  // namespace firn
