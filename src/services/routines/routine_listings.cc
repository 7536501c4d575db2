#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/serial.h"
#include "compiler/binder/object_names.h"
#include "compiler/builtins.h"
#include "services/object_names.h"
#include "services/routines/statements.h"
#include "services/statements/listing.h"
#include "services/statements/named_rows.h"

namespace firn {
namespace {

constexpr std::string_view kSharedRoutineColumns =
    "created_on:t name schema_name is_builtin is_aggregate is_ansi min_num_arguments:n max_num_arguments:n "
    "arguments "
    "description catalog_name is_table_function valid_for_clustering is_secure secrets "
    "external_access_integrations";
constexpr std::string_view kFunctionColumns = " is_external_function language is_memoizable is_data_metric";

/// "TWICE(NUMBER, DEFAULT VARCHAR) RETURN NUMBER"
std::string ArgumentsText(const Object& object, const RoutineDefinition& routine) {
  std::vector<std::string> types;
  types.reserve(routine.parameters.size());
  for (const RoutineField& parameter : routine.parameters)
    types.push_back((parameter.default_text ? "DEFAULT " : "") + TypeFamily(parameter.type));
  return fmt::format("{}({}) RETURN {}", PlainName(object), fmt::join(types, ", "),
                     routine.result ? TypeFamily(*routine.result) : ResultText(routine));
}

void AddRoutine(const Snapshot& snapshot, const Object& object, NamedRows& rows) {
  const auto routine = Deserialize<RoutineDefinition>(object.details);
  const bool is_function = object.kind == ObjectKind::kFunction;
  const auto required =
      std::ranges::count(routine.parameters, std::optional<std::string>(), &RoutineField::default_text);
  rows.AddObject(snapshot, object,
                 {{"is_builtin", YesOrNo(false)},
                  {"is_aggregate", YesOrNo(false)},
                  {"is_ansi", YesOrNo(false)},
                  {"min_num_arguments", Value::Integer(required)},
                  {"max_num_arguments", Value::Integer(routine.parameters.size())},
                  {"arguments", TextValue(ArgumentsText(object, routine))},
                  {"description", TextValue(object.comment.value_or(is_function ? "user-defined function"
                                                                                : "user-defined procedure"))},
                  {"catalog_name", TextValue(HomeOf(snapshot, object).database)},
                  {"is_table_function", YesOrNo(!routine.result)},
                  {"valid_for_clustering", YesOrNo(false)},
                  {"is_secure", YesOrNo(object.view.secure)}});
  if (!is_function) return;
  rows.Extend({{"is_external_function", YesOrNo(false)},
               {"language", TextValue("SQL")},
               {"is_memoizable", YesOrNo(routine.memoizable)},
               {"is_data_metric", YesOrNo(false)}});
}

/// "ROUND(ANY [, ANY] [, ANY])". Types are left open, since each function has its own rule of coercion.
std::string ArgumentsText(const Builtin& function) {
  std::string text = fmt::format("{}({}", function.name,
                                 fmt::join(std::vector<std::string_view>(function.min_args, "ANY"), ", "));
  if (function.max_args == SIZE_MAX) return text + (function.min_args == 0 ? "...)" : ", ...)");
  for (size_t i = function.min_args; i < function.max_args; ++i) text += i == 0 ? "[ANY]" : " [, ANY]";
  return text + ")";
}

void AddBuiltin(const Builtin& function, NamedRows& rows) {
  rows.Add(
      {{"name", TextValue(function.name)},
       {"schema_name", TextValue("")},
       {"is_builtin", YesOrNo(true)},
       {"is_aggregate", YesOrNo(function.kind == Builtin::Kind::kAggregate)},
       {"is_ansi", YesOrNo(false)},
       {"min_num_arguments", Value::Integer(function.min_args)},
       {"max_num_arguments", Value::Integer(function.max_args == SIZE_MAX ? -1 : Int128{function.max_args})},
       {"arguments", TextValue(ArgumentsText(function))},
       {"description", TextValue(function.family)},
       {"catalog_name", TextValue("")},
       {"is_table_function", YesOrNo(function.kind == Builtin::Kind::kTable)},
       {"is_secure", YesOrNo(false)},
       {"is_external_function", YesOrNo(false)},
       {"language", TextValue("SQL")},
       {"is_memoizable", YesOrNo(false)},
       {"is_data_metric", YesOrNo(false)}});
}

std::string FieldsText(const std::vector<RoutineField>& fields) {
  std::vector<std::string> texts;
  texts.reserve(fields.size());
  for (const RoutineField& field : fields) texts.push_back(field.name + " " + TypeFamily(field.type));
  return fmt::format("({})", fmt::join(texts, ", "));
}

}  // namespace

std::string SignatureText(const RoutineDefinition& routine) { return FieldsText(routine.parameters); }

std::string ResultText(const RoutineDefinition& routine) {
  return routine.result ? routine.result->ToString() : "TABLE " + FieldsText(routine.columns);
}

bool IsRoutineListing(std::string_view what) {
  if (what.starts_with("USER ")) what.remove_prefix(what.find(' ') + 1);
  return what == "FUNCTIONS" || what == "PROCEDURES";
}

PreparedStatement PrepareShowRoutines(StatementContext& context, const ast::Show& statement) {
  const bool of_functions = statement.what.ends_with("FUNCTIONS");
  NamedRows rows(fmt::format("{}{}", kSharedRoutineColumns, of_functions ? kFunctionColumns : ""));
  if (statement.what == "FUNCTIONS") {
    for (const Builtin& function : ListBuiltins()) {
      if (IsListed(context, statement, std::string(function.name))) AddBuiltin(function, rows);
    }
  }
  for (const ObjectPtr& object :
       ListedObjects(context, statement, of_functions ? ObjectKind::kFunction : ObjectKind::kProcedure))
    AddRoutine(context.snapshot(), *object, rows);
  return Listing(StatementType::kShow, std::move(rows).Builder());
}

PreparedStatement PrepareDescribeRoutine(StatementContext& context, const ast::Describe& statement) {
  const ObjectPtr object = ResolveObject(context, KindOf(statement.type), statement.name, "DESCRIBE", "");
  const auto routine = Deserialize<RoutineDefinition>(object->details);
  ResultBuilder rows({{"property"}, {"value"}});
  const auto add = [&](std::string_view property, std::string_view value) {
    rows.AddRow({TextValue(property), TextValue(value)});
  };
  add("signature", SignatureText(routine));
  add("returns", ResultText(routine));
  add("language", "SQL");
  if (object->kind == ObjectKind::kProcedure) add("execute as", routine.callers_rights ? "CALLER" : "OWNER");
  rows.AddRow({TextValue("body"), MaySeeDefinition(context, *object) ? TextValue(routine.body) : Value()});
  return Listing(StatementType::kDescribe, std::move(rows));
}

}  // namespace firn
