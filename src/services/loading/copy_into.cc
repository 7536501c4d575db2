#include <fmt/format.h>

#include <algorithm>

#include "base/error_codes.h"
#include "plan/relational.h"
#include "services/compilation.h"
#include "services/loading/copy_options.h"
#include "services/loading/load_run.h"
#include "services/loading/staged_table.h"
#include "services/loading/statements.h"
#include "services/object_names.h"

namespace firn {
namespace {

constexpr ErrorKind kTransformTooComplex{2098, "0A000", true};
constexpr ErrorKind kParquetNeedsColumns{2019, "0A000", true};
constexpr ErrorKind kFileNotFound{100112, "22000"};

/// Refuses a transform that would not give one row for each record of the files.
const ast::Select& SimpleSelect(const ast::Query& query) {
  if (query.body->Is<ast::Select>() && query.with.empty() && query.order_by.empty() && !query.limit &&
      !query.offset) {
    const auto& select = query.body->As<ast::Select>();
    if (select.distinct) throw NotImplemented("DISTINCT in a COPY transform", select.position);
    if (select.from && select.from->Is<ast::StageTable>() && !select.top && !select.where &&
        !select.group_by_all && select.group_by.empty() && !select.having && !select.qualify) {
      return select;
    }
  }
  throw Error(kTransformTooComplex,
              "COPY statement only supports simple SELECT from stage statements for import.");
}

/// The options after COPY, following those of its transform's FROM.
ast::Options GivenOptions(const ast::CopyIntoTable& statement, const ast::StageTable* from) {
  ast::Options given = from != nullptr ? from->options : ast::Options();
  given.insert(given.end(), statement.options.begin(), statement.options.end());
  return given;
}

CopyOptions ReadCopyOptions(const ast::Options& given, CopyOptions copy) {
  for (const ast::Option& option : given) {
    if (option.name != "FILE_FORMAT" && option.name != "FILES" && option.name != "PATTERN")
      SetCopyOption(option, copy);
  }
  return copy;
}

/// A field for each column that the statement fills, as if read by position.
std::vector<FileField> TargetFields(const Object& table, std::span<const ast::Identifier> names) {
  const std::vector<TableColumn>& columns = table.table.columns;
  std::vector<FileField> fields;
  for (uint32_t position = 0; position < (names.empty() ? columns.size() : names.size()); ++position) {
    const TableColumn* column =
        names.empty() ? &columns[position] : table.table.FindColumn(names[position].text);
    if (column == nullptr) {
      throw Error(errors::kInvalidIdentifier,
                  fmt::format("invalid identifier '{}'", ast::QuoteIfNeeded(names[position].text)),
                  names[position].position);
    }
    fields.push_back(
        {.position = position,
         .name = column->name,
         .type = column->type,
         .not_null = column->not_null,
         .label = fmt::format(R"("{}"["{}":{}])", table.name, column->name, column - columns.data() + 1)});
  }
  return fields;
}

void CheckMatching(const ast::CopyIntoTable& statement, const FileRequest& request) {
  const bool by_name = request.options.match_by_column_name != MatchByColumnName::kNone;
  if (by_name && (statement.transform || !statement.columns.empty())) {
    throw Error(errors::kInvalidStatement,
                "MATCH_BY_COLUMN_NAME cannot be used with a transform or a column list.");
  }
  if (by_name && request.format.type == FileType::kCsv && !request.format.parse_header) {
    throw Error(errors::kInvalidStatement,
                "MATCH_BY_COLUMN_NAME needs PARSE_HEADER = TRUE to load CSV files.");
  }
  if (!by_name && !statement.transform && request.format.type == FileType::kParquet) {
    throw Error(
        kParquetNeedsColumns,
        "PARQUET file format can produce one and only one column of type variant, object, or array. "
        "TableLoad "
        "data into separate columns using the MATCH_BY_COLUMN_NAME copy option or copy with transformation.");
  }
}

BoundQuery BindFields(std::unique_ptr<StageScanNode> scan, std::vector<FileField> fields) {
  const bool by_name = scan->request.options.match_by_column_name != MatchByColumnName::kNone;
  if (!by_name) scan->request.record_width = fields.size();
  BoundQuery query;
  for (FileField& field : fields) {
    if (field.type.is_semi_structured()) throw NotImplemented("loading " + field.type.ToString());
    if (by_name) field.source = FieldSource::kName;
    query.plan.output.push_back(ColumnFor(*scan, field, query.plan));
    query.columns.push_back({field.name, field.type});
  }
  query.plan.root = std::move(scan);
  return query;
}

bool KeepsRows(const PlanNode& node) {
  return node.Is<StageScanNode>() || (node.Is<ProjectNode>() && KeepsRows(node.input()));
}

BoundQuery BindTransform(StatementContext& context, const ast::Query& transform,
                         std::unique_ptr<StageScanNode> scan, const std::vector<FileField>& fields) {
  const std::vector<ast::SelectItem>& items = SimpleSelect(transform).items;
  LoadTargets targets;
  for (size_t index = 0; index < std::min(items.size(), fields.size()); ++index) {
    targets[items[index].value.get()] = fields[index];
  }
  const Error too_complex(kTransformTooComplex,
                          "A COPY transform cannot have aggregates, window functions or subqueries.");
  BindInputs inputs = context.bind_inputs();
  inputs.hooks.stage = [&](const ast::StageTable&, const NameContext&, LogicalPlan& plan) {
    if (!scan) throw Error(too_complex);
    return StagedTable(std::move(scan), plan, context.settings(), targets);
  };
  BoundQuery query = BindQuery(transform, inputs);
  if (!KeepsRows(*query.plan.root)) throw Error(too_complex);
  return query;
}

/// The files that FILES names, or else all that the path and PATTERN select. FILES is relative to the path.
std::vector<StagedFile> SelectFiles(const StagePlace& source, const ast::Options& given) {
  const ast::Option* named = ast::FindOption(given, "FILES");
  if (named == nullptr) return source.List(given);
  std::vector<StagedFile> files;
  for (const std::string& name : options::Texts(*named)) {
    std::optional<StagedFile> file = source.files.Find(source.path + "/" + name);
    if (!file) {
      throw Error(kFileNotFound,
                  fmt::format("Remote file '{}' was not found. LIST shows the names in a stage; PUT adds .gz "
                              "to those that it compresses.",
                              CleanStagePath(source.path + "/" + name)));
    }
    if (!std::ranges::contains(files, file->path, &StagedFile::path)) files.push_back(std::move(*file));
  }
  return files;
}

}  // namespace

PreparedStatement PrepareCopyIntoTable(StatementContext& context, const ast::CopyIntoTable& statement) {
  const ObjectPtr table = ResolveObject(context, ObjectKind::kTable, statement.table, "COPY", "INSERT");
  if (table->kind != ObjectKind::kTable) {
    throw Error(errors::kWrongObjectKind,
                fmt::format("COPY cannot load '{}', which is a {}.", table->name, KindName(table->kind)));
  }
  const ast::StageTable* from =
      statement.transform ? &SimpleSelect(*statement.transform).from->As<ast::StageTable>() : nullptr;
  const ast::StageLocation own_stage{ast::StageLocation::Kind::kTable, statement.table};
  const ast::StageLocation location =
      from != nullptr ? from->location : statement.location.value_or(own_stage);
  const NameContext names = CurrentNames(context);
  const ast::Options given = GivenOptions(statement, from);

  TableLoad load{table->id, ResolveStage(context, names, location, StageUse::kRead)};
  load.options = ReadCopyOptions(given, load.source.Details().copy);
  load.names_files = ast::FindOption(given, "FILES") != nullptr;
  if (load.options.purge) ResolveStage(context, names, location, StageUse::kWrite);

  auto scan = MakePlan<StageScanNode>();
  scan->stage_name = load.source.owner->name;
  scan->request = FileRequest{FormatFor(context, names, load.source, given), load.options};
  CheckMatching(statement, scan->request);
  std::vector<FileField> fields = TargetFields(*table, statement.columns);
  BoundQuery query = from != nullptr ? BindTransform(context, *statement.transform, std::move(scan), fields)
                                     : BindFields(std::move(scan), std::move(fields));
  BindTableWrite(query, *table, statement.columns, context.bind_inputs());
  load.plan = Compile(context, std::move(query));

  const auto run = [&context, load, given](StatementResult& result) {
    RunLoad(context, load, SelectFiles(load.source, given), result);
  };
  return {StatementType::kCopy, LoadResultColumns(), run, load.plan};
}

}  // namespace firn
