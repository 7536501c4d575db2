#include <fmt/format.h>

#include "base/ascii.h"
#include "data/calendar.h"
#include "services/loading/file_transfer.h"
#include "services/loading/option_values.h"
#include "services/loading/stage.h"
#include "services/loading/statements.h"

namespace firn {
namespace {

constexpr uint64_t kMaxParallel = 99;

uint64_t Parallel(const ast::Option& option) {
  const uint64_t threads = options::Count(option);
  if (threads == 0 || threads > kMaxParallel) throw options::InvalidValue(option);
  return threads;
}

void RefuseAllButPattern(const ast::Options& given) {
  for (const ast::Option& option : given) {
    if (option.name != "PATTERN") throw options::Unknown(option);
  }
}

StagePlace ResolveInternalStage(StatementContext& context, const ast::StageLocation& location, StageUse use) {
  constexpr ErrorKind kTransferToExternal{91003, "22000"};
  StagePlace place = ResolveStage(context, context.names(), location, use);
  if (place.external)
    throw Error(kTransferToExternal, "GET and PUT commands are not supported with external stage");
  return place;
}

/// Such as "Tue, 5 Mar 2030 10:30:00 GMT".
std::string HttpDate(int64_t nanos) {
  const DayAndTime moment = SplitTimestamp(nanos);
  const CivilDate date = ToCivil(moment.days);
  const int64_t seconds = moment.nanos / kNanosPerSecond;
  return fmt::format("{:.3}, {} {:.3} {} {:02}:{:02}:{:02} GMT", WeekdayName(IsoWeekday(moment.days)),
                     date.day, MonthName(date.month), date.year, seconds / 3600, seconds / 60 % 60,
                     seconds % 60);
}

}  // namespace

PreparedStatement PreparePut(StatementContext& context, const ast::Put& statement) {
  const StagePlace place = ResolveInternalStage(context, statement.location, StageUse::kWrite);
  FileTransfer transfer{.stage = place.owner->id, .folder = place.path, .local_path = statement.local_path};
  if (!transfer.folder.empty() && !transfer.folder.ends_with('/')) transfer.folder += '/';
  for (const ast::Option& option : statement.options) {
    if (option.name == "PARALLEL") {
      transfer.parallel = Parallel(option);
    } else if (option.name == "AUTO_COMPRESS") {
      transfer.auto_compress = options::Boolean(option);
    } else if (option.name == "OVERWRITE") {
      transfer.overwrite = options::Boolean(option);
    } else if (option.name == "SOURCE_COMPRESSION") {
      constexpr std::string_view kWords[] = {"AUTO_DETECT", "GZIP",    "BZ2",         "BROTLI",
                                             "ZSTD",        "DEFLATE", "RAW_DEFLATE", "NONE"};
      transfer.source_compression = AsciiLower(kWords[options::Choice(option, kWords)]);
    } else {
      throw options::Unknown(option);
    }
  }
  return {.type = StatementType::kPut, .columns = {}, .run = [transfer](StatementResult& result) {
            result.transfer = std::make_shared<FileTransfer>(transfer);
          }};
}

PreparedStatement PrepareGet(StatementContext& context, const ast::Get& statement) {
  const StagePlace place = ResolveInternalStage(context, statement.location, StageUse::kRead);
  auto transfer =
      std::make_shared<FileTransfer>(FileTransfer{.upload = false,
                                                  .stage = place.owner->id,
                                                  .folder = place.path.substr(0, place.path.rfind('/') + 1),
                                                  .local_path = statement.local_path});
  for (const ast::Option& option : statement.options) {
    if (option.name == "PARALLEL") {
      transfer->parallel = Parallel(option);
    } else if (option.name != "PATTERN") {
      throw options::Unknown(option);
    }
  }
  return {.type = StatementType::kGet,
          .columns = {},
          .run = [&statement, place, transfer](StatementResult& result) {
            for (const StagedFile& file : place.List(statement.options)) {
              transfer->names.push_back(file.path.substr(transfer->folder.size()));
            }
            result.transfer = transfer;
          }};
}

PreparedStatement PrepareList(StatementContext& context, const ast::List& statement) {
  const StagePlace place = ResolveStage(context, context.names(), statement.location, StageUse::kRead);
  RefuseAllButPattern(statement.options);
  const std::vector<ResultColumn> columns = {{"name"}, {"size", Type::Number()}, {"md5"}, {"last_modified"}};
  return {StatementType::kList, columns, [&statement, place, columns](StatementResult& result) {
            ResultBuilder rows(columns);
            for (const StagedFile& file : place.List(statement.options)) {
              rows.AddRow({Value::String(place.NameOf(file)), Value::Integer(file.bytes),
                           Value::String(file.md5), Value::String(HttpDate(file.modified))});
            }
            result.rows = std::move(rows).Finish();
          }};
}

PreparedStatement PrepareRemove(StatementContext& context, const ast::Remove& statement) {
  const StagePlace place = ResolveStage(context, context.names(), statement.location, StageUse::kWrite);
  RefuseAllButPattern(statement.options);
  const std::vector<ResultColumn> columns = {{"name"}, {"result"}};
  return {StatementType::kRemove, columns, [&statement, place, columns](StatementResult& result) {
            ResultBuilder rows(columns);
            for (const StagedFile& file : place.List(statement.options)) {
              place.files->Remove(file);
              rows.AddRow({Value::String(place.NameOf(file)), Value::String("removed")});
            }
            result.rows = std::move(rows).Finish();
          }};
}

}  // namespace firn
