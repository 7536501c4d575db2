#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/ascii.h"
#include "base/error_codes.h"
#include "plan/table_write.h"
#include "services/compilation.h"
#include "services/loading/option_values.h"
#include "services/loading/stage.h"
#include "services/loading/statements.h"
#include "services/statements/handlers.h"

namespace firn {
namespace {

constexpr ErrorKind kFilesExist{1030, "22000", true};
constexpr ErrorKind kCannotUnloadColumns{2044, "0A000", true};
constexpr uint64_t kLargestUnloadedFile = uint64_t{5} << 30;

struct UnloadOptions {
  bool overwrite = false;
  bool detailed = false;
  bool returns_rows = false;  ///< VALIDATION_MODE
  bool query_id = false;
};

UnloadOptions ReadUnloadOptions(const ast::Options& given, UnloadRequest& request) {
  UnloadOptions read{.query_id = request.partitioned};
  for (const ast::Option& option : given) {
    if (option.name == "HEADER") {
      request.header = options::Boolean(option);
    } else if (option.name == "SINGLE") {
      request.single = options::Boolean(option);
    } else if (option.name == "MAX_FILE_SIZE") {
      request.max_file_bytes = options::Count(option);
      if (request.max_file_bytes == 0 || request.max_file_bytes > kLargestUnloadedFile)
        throw options::InvalidValue(option);
    } else if (option.name == "OVERWRITE") {
      read.overwrite = options::Boolean(option);
    } else if (option.name == "DETAILED_OUTPUT") {
      read.detailed = options::Boolean(option);
    } else if (option.name == "INCLUDE_QUERY_ID") {
      read.query_id = options::Boolean(option);
    } else if (option.name == "VALIDATION_MODE") {
      constexpr std::string_view kModes[] = {"RETURN_ROWS"};
      read.returns_rows = options::Choice(option, kModes) == 0;
    } else if (!IsSourceOption(option)) {
      throw options::Unknown(option, {"ENCRYPTION", "STORAGE_INTEGRATION"});
    }
  }
  if (request.partitioned && !read.query_id)
    throw Error(errors::kInvalidStatement, "PARTITION BY needs INCLUDE_QUERY_ID = TRUE.");
  if (read.query_id && (request.single || read.overwrite)) {
    throw Error(errors::kInvalidStatement,
                "PARTITION BY and INCLUDE_QUERY_ID cannot be used with SINGLE or OVERWRITE.");
  }
  return read;
}

std::string UnloadedSuffix(const FileFormat& format) {
  constexpr std::string_view kTypes[] = {"csv", "parquet", "json"};
  constexpr std::string_view kCompressions[] = {"",    "",         ".gz",          ".bz2",   ".zst",
                                                ".br", ".deflate", ".raw_deflate", ".snappy"};
  std::string_view type = format.file_extension;
  if (type.starts_with('.')) type.remove_prefix(1);
  if (type.empty()) type = kTypes[std::to_underlying(format.type)];
  const std::string_view compression = kCompressions[std::to_underlying(format.compression)];
  return format.type == FileType::kParquet ? fmt::format("{}.{}", compression, type)
                                           : fmt::format(".{}{}", type, compression);
}

void NameFiles(const StagePlace& place, const std::optional<Uuid>& query, UnloadRequest& request) {
  FileFormat& format = request.format;
  if (format.compression == FileCompression::kAuto)
    format.compression =
        format.type == FileType::kParquet ? FileCompression::kSnappy : FileCompression::kGzip;
  const size_t name = request.partitioned ? place.path.size() : place.path.rfind('/') + 1;
  request.folder = place.path.substr(0, name);
  if (!request.folder.empty() && !request.folder.ends_with('/')) request.folder += '/';
  request.stem = name == place.path.size() ? "data" : place.path.substr(name);
  if (query) request.stem += "_" + query->ToString();
  if (!request.single) request.suffix = CleanStagePath(UnloadedSuffix(format));
  request.external = place.external;
}

void CheckColumns(std::span<const BoundColumn> columns, FileType type) {
  if (type == FileType::kJson && (columns.size() != 1 || !columns[0].type.is_semi_structured())) {
    throw Error(kCannotUnloadColumns,
                "JSON can be unloaded only from one column of type VARIANT, OBJECT or ARRAY; "
                "OBJECT_CONSTRUCT(*) makes one.");
  }
  for (const BoundColumn& column : columns) {
    if (type != FileType::kParquet || !column.type.is_timestamp() || column.type.id == TypeId::kTimestampNtz)
      continue;
    throw Error(kCannotUnloadColumns,
                fmt::format("TIMESTAMP_TZ and LTZ types are not supported for unloading to Parquet; "
                            "cast column {} to TIMESTAMP_NTZ or to text.",
                            column.name));
  }
}

void BindUnload(BoundQuery& query, const UnloadRequest& request) {
  CheckColumns(std::span(query.columns).first(query.columns.size() - (request.partitioned ? 1 : 0)),
               request.format.type);
  auto write = MakePlan<TableWriteNode>(std::move(query.plan.root));
  const bool parquet = request.format.type == FileType::kParquet;
  std::set<std::string> names;
  for (size_t index = 0; index < query.columns.size(); ++index) {
    std::string name = parquet && !request.header ? fmt::format("_COL_{}", index) : query.columns[index].name;
    if (parquet && !names.insert(name).second)
      throw Error(errors::kDuplicateColumn, fmt::format("duplicate column name '{}'", name));
    write->columns.push_back({.value = MakeColumn(query.plan.output[index]), .name = std::move(name)});
  }
  write->unload = request;
  query.plan.root = std::move(write);
  query.plan.output.clear();
  query.columns.clear();
}

Error FilesExist(const StagePlace& place) {
  return {
      kFilesExist,
      fmt::format(
          "Files already existing at the unload destination: {}{}. Use overwrite option to force unloading.",
          place.Location(), place.path)};
}

bool HasUnloadedFiles(const StagePlace& place, const UnloadRequest& request) {
  const std::string start = request.folder + request.stem;
  if (request.single) return place.files->Find(start).has_value();
  return std::ranges::any_of(place.files->List(start + "_"), [&](const StagedFile& file) {
    return file.path.size() > start.size() + 1 && IsDigit(file.path[start.size() + 1]);
  });
}

/// Runs `plan`, and gives the files that it wrote their names. What it wrote in vain is deleted.
std::vector<UnloadedFile> UnloadToInternal(StatementContext& context, const PhysicalPlan& plan,
                                           const StagePlace& place, const UnloadRequest& request,
                                           bool overwrite) {
  ObjectStore& store = context.account().store();
  const StageFiles stage(store, place.owner->id);
  std::set<std::string> named;
  const auto tidy = [&] {
    for (const ObjectInfo& object : store.List(request.key_prefix)) {
      if (!named.contains(object.key)) store.Delete(object.key);
    }
  };
  try {
    std::vector<UnloadedFile> files = context.Run(plan).outcome.unloaded;
    for (UnloadedFile& file : files) file.path = CleanStagePath(file.path);
    for (const UnloadedFile& file : files) {
      named.insert(file.key);
      if (!stage.Name({file.key, file.path, file.bytes, context.account().clock().Now(), file.md5},
                      overwrite))
        throw FilesExist(place);
    }
    tidy();
    return files;
  } catch (const Error&) {
    tidy();
    throw;
  }
}

std::vector<ResultColumn> UnloadResultColumns(bool detailed) {
  constexpr Type kCount = Type::Number();
  if (detailed) return {{"FILE_NAME"}, {"FILE_SIZE", kCount}, {"ROW_COUNT", kCount}};
  return {{"rows_unloaded", kCount}, {"input_bytes", kCount}, {"output_bytes", kCount}};
}

ResultSet UnloadResult(std::vector<UnloadedFile> files, const std::string& folder, bool detailed) {
  std::ranges::sort(files, {}, &UnloadedFile::path);
  ResultBuilder rows(UnloadResultColumns(detailed));
  UnloadedFile total;
  for (const UnloadedFile& file : files) {
    if (detailed)
      rows.AddRow({Value::String(file.path.substr(folder.size())), Value::Integer(file.bytes),
                   Value::Integer(file.rows)});
    total.rows += file.rows;
    total.plain_bytes += file.plain_bytes;
    total.bytes += file.bytes;
  }
  if (!detailed)
    rows.AddRow({Value::Integer(total.rows), Value::Integer(total.plain_bytes), Value::Integer(total.bytes)});
  return std::move(rows).Finish();
}

}  // namespace

PreparedStatement PrepareCopyIntoStage(StatementContext& context, const ast::CopyIntoStage& statement) {
  const NameContext names = context.names();
  const StagePlace place =
      ResolveStage(context, names, statement.location, StageUse::kWrite, statement.options);
  UnloadRequest request{.format = FormatFor(context, names, place, statement.options),
                        .partitioned = statement.partitioned};
  const UnloadOptions given = ReadUnloadOptions(statement.options, request);
  if (given.returns_rows) return PrepareQuery(context, *statement.query);
  NameFiles(place, given.query_id ? std::optional(context.query().id()) : std::nullopt, request);
  if (!place.external)
    request.key_prefix = StageFiles(context.account().store(), place.owner->id).NewKey() + '-';

  BoundQuery query = BindQuery(*statement.query, context.bind_inputs());
  BindUnload(query, request);
  const std::shared_ptr<const PhysicalPlan> plan = Compile(context, std::move(query));
  const auto run = [&context, plan, place, request, given](StatementResult& result) {
    if (!given.overwrite && !given.query_id && HasUnloadedFiles(place, request)) throw FilesExist(place);
    result.rows =
        UnloadResult(place.external ? context.Run(*plan).outcome.unloaded
                                    : UnloadToInternal(context, *plan, place, request, given.overwrite),
                     request.folder, given.detailed);
  };
  return {StatementType::kUnload, UnloadResultColumns(given.detailed), run, plan};
}

}  // namespace firn
