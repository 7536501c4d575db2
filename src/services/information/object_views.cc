#include <fmt/format.h>

#include "base/serial.h"
#include "services/access/managed_access.h"
#include "services/information/views.h"
#include "services/loading/descriptions.h"
#include "services/loading/format_options.h"
#include "services/routines/statements.h"
#include "services/sequences/counters.h"
#include "services/statements/listing.h"

namespace firn::information {
namespace {

void AddContainer(const Snapshot& snapshot, const Object& container, std::string_view owner_column,
                  NamedRows& rows) {
  AddHistory(snapshot, container, owner_column, rows);
  rows.Extend({{"IS_TRANSIENT", YesNo(container.persistence == Persistence::kTransient)},
               {"RETENTION_TIME", Value::Integer(snapshot.RetentionDays(container))},
               {"OWNER_ROLE_TYPE", container.owner == 0 ? Value() : TextValue("ROLE")}});
}

RoutineDefinition AddRoutineRow(const StatementContext& context, const Object& object, NamedRows& rows) {
  const std::string prefix(KindName(object.kind));
  auto routine = Deserialize<RoutineDefinition>(object.details);
  AddNamed(context.snapshot(), object, prefix, rows);
  AddHistory(context.snapshot(), object, prefix + "_OWNER", rows);
  if (routine.result) AddTypeSizes(*routine.result, rows);
  rows.Extend(
      {{"ARGUMENT_SIGNATURE", TextValue(SignatureText(routine))},
       {"DATA_TYPE", TextValue(ResultText(routine))},
       {prefix + "_LANGUAGE", TextValue("SQL")},
       {prefix + "_DEFINITION", MaySeeDefinition(context, object) ? TextValue(routine.body) : Value()}});
  return routine;
}

}  // namespace

NamedRows CatalogName(const StatementContext& /*context*/, const Object& database) {
  NamedRows rows("CATALOG_NAME");
  rows.Add({{"CATALOG_NAME", TextValue(database.name)}});
  return rows;
}

NamedRows Databases(const StatementContext& context, const Object& /*database*/) {
  NamedRows rows(
      "DATABASE_NAME DATABASE_OWNER IS_TRANSIENT COMMENT CREATED:t LAST_ALTERED:t RETENTION_TIME:n TYPE "
      "REPLICABLE_WITH_FAILOVER_GROUPS OWNER_ROLE_TYPE");
  const ObjectPtr account = context.snapshot().Find(kAccountObject);
  for (const ObjectPtr& database : VisibleObjects(context, *account, {ObjectKind::kDatabase})) {
    rows.Add({{"DATABASE_NAME", TextValue(database->name)}, {"TYPE", TextValue("STANDARD")}});
    AddContainer(context.snapshot(), *database, "DATABASE_OWNER", rows);
  }
  return rows;
}

NamedRows Schemata(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER IS_TRANSIENT IS_MANAGED_ACCESS RETENTION_TIME:n "
      "DEFAULT_CHARACTER_SET_CATALOG DEFAULT_CHARACTER_SET_SCHEMA DEFAULT_CHARACTER_SET_NAME SQL_PATH "
      "CREATED:t "
      "LAST_ALTERED:t COMMENT REPLICABLE_WITH_FAILOVER_GROUPS OWNER_ROLE_TYPE");
  for (const ObjectPtr& schema : VisibleObjects(context, database, {ObjectKind::kSchema})) {
    rows.Add({{"CATALOG_NAME", TextValue(database.name)},
              {"SCHEMA_NAME", TextValue(schema->name)},
              {"IS_MANAGED_ACCESS", YesNo(HasManagedAccess(*schema))}});
    AddContainer(context.snapshot(), *schema, "SCHEMA_OWNER", rows);
  }
  return rows;
}

NamedRows FileFormats(const StatementContext& context, const Object& database) {
  constexpr std::string_view kOptions =
      " RECORD_DELIMITER FIELD_DELIMITER SKIP_HEADER:n DATE_FORMAT TIME_FORMAT TIMESTAMP_FORMAT "
      "BINARY_FORMAT ESCAPE "
      "ESCAPE_UNENCLOSED_FIELD TRIM_SPACE FIELD_OPTIONALLY_ENCLOSED_BY NULL_IF COMPRESSION "
      "ERROR_ON_COLUMN_COUNT_MISMATCH ";
  NamedRows rows(
      "FILE_FORMAT_CATALOG FILE_FORMAT_SCHEMA FILE_FORMAT_NAME FILE_FORMAT_OWNER FILE_FORMAT_TYPE" +
      std::string(kOptions) + "CREATED:t LAST_ALTERED:t COMMENT");
  for (const ObjectPtr& object : VisibleObjects(context, database, {ObjectKind::kFileFormat})) {
    AddNamed(context.snapshot(), *object, "FILE_FORMAT", rows);
    AddHistory(context.snapshot(), *object, "FILE_FORMAT_OWNER", rows);
    rows.Extend({{"FILE_FORMAT_TYPE", TextValue(FileFormatType(*object))}});
    for (const options::Property& option : FormatProperties(Deserialize<FileFormat>(object->details))) {
      if (option.name == "SKIP_HEADER")
        rows.Extend({{option.name, Value::Integer(std::stoll(option.value))}});
      if (kOptions.contains(fmt::format(" {} ", option.name)))
        rows.Extend({{option.name, TextValue(option.value)}});
    }
  }
  return rows;
}

NamedRows Sequences(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME SEQUENCE_OWNER DATA_TYPE NUMERIC_PRECISION:n "
      "NUMERIC_PRECISION_RADIX:n NUMERIC_SCALE:n START_VALUE MINIMUM_VALUE MAXIMUM_VALUE NEXT_VALUE "
      "INCREMENT "
      "CYCLE_OPTION CREATED:t LAST_ALTERED:t ORDERED COMMENT");
  for (const ObjectPtr& object : VisibleObjects(context, database, {ObjectKind::kSequence})) {
    const auto sequence = Deserialize<Sequence>(object->details);
    AddNamed(context.snapshot(), *object, "SEQUENCE", rows);
    AddHistory(context.snapshot(), *object, "SEQUENCE_OWNER", rows);
    AddTypeSizes(Type::Number(), rows);
    rows.Extend({{"DATA_TYPE", TextValue("NUMBER")},
                 {"START_VALUE", TextValue(std::to_string(sequence.start))},
                 {"MINIMUM_VALUE", TextValue(std::to_string(INT64_MIN))},
                 {"MAXIMUM_VALUE", TextValue(std::to_string(INT64_MAX))},
                 {"NEXT_VALUE", TextValue(fmt::to_string(NextValue(context.account().catalog(), sequence)))},
                 {"INCREMENT", TextValue(std::to_string(sequence.step))},
                 {"CYCLE_OPTION", YesNo(false)},
                 {"ORDERED", YesNo(sequence.ordered)}});
  }
  return rows;
}

NamedRows Functions(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "FUNCTION_CATALOG FUNCTION_SCHEMA FUNCTION_NAME FUNCTION_OWNER ARGUMENT_SIGNATURE DATA_TYPE "
      "CHARACTER_MAXIMUM_LENGTH:n CHARACTER_OCTET_LENGTH:n NUMERIC_PRECISION:n NUMERIC_PRECISION_RADIX:n "
      "NUMERIC_SCALE:n "
      "FUNCTION_LANGUAGE FUNCTION_DEFINITION VOLATILITY IS_NULL_CALL IS_SECURE CREATED:t LAST_ALTERED:t "
      "COMMENT "
      "IS_EXTERNAL API_INTEGRATION CONTEXT_HEADERS MAX_BATCH_ROWS:n REQUEST_TRANSLATOR RESPONSE_TRANSLATOR "
      "COMPRESSION "
      "IMPORTS HANDLER TARGET_PATH RUNTIME_VERSION PACKAGES INSTALLED_PACKAGES IS_MEMOIZABLE IS_DATA_METRIC "
      "IS_AGGREGATE");
  for (const ObjectPtr& function : VisibleObjects(context, database, {ObjectKind::kFunction})) {
    const RoutineDefinition routine = AddRoutineRow(context, *function, rows);
    rows.Extend({{"VOLATILITY", TextValue(routine.immutable ? "IMMUTABLE" : "VOLATILE")},
                 {"IS_NULL_CALL", YesNo(!routine.strict)},
                 {"IS_SECURE", YesNo(function->view.secure)},
                 {"IS_EXTERNAL", YesNo(false)},
                 {"IS_MEMOIZABLE", YesNo(routine.memoizable)},
                 {"IS_DATA_METRIC", YesNo(false)},
                 {"IS_AGGREGATE", YesNo(false)}});
  }
  return rows;
}

NamedRows Procedures(const StatementContext& context, const Object& database) {
  NamedRows rows(
      "PROCEDURE_CATALOG PROCEDURE_SCHEMA PROCEDURE_NAME PROCEDURE_OWNER ARGUMENT_SIGNATURE DATA_TYPE "
      "CHARACTER_MAXIMUM_LENGTH:n CHARACTER_OCTET_LENGTH:n NUMERIC_PRECISION:n NUMERIC_PRECISION_RADIX:n "
      "NUMERIC_SCALE:n "
      "PROCEDURE_LANGUAGE PROCEDURE_DEFINITION CREATED:t LAST_ALTERED:t COMMENT EXTERNAL_ACCESS_INTEGRATIONS "
      "SECRETS "
      "RUNTIME_VERSION PACKAGES INSTALLED_PACKAGES");
  for (const ObjectPtr& procedure : VisibleObjects(context, database, {ObjectKind::kProcedure}))
    AddRoutineRow(context, *procedure, rows);
  return rows;
}

}  // namespace firn::information
