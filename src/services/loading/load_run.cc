#include "services/loading/load_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/serial.h"
#include "plan/stage_scan.h"
#include "services/compilation.h"
#include "services/loading/copy_options.h"
#include "storage/partition_layout.h"

namespace firn {
namespace {

enum class Fate : uint8_t { kLoaded, kFailed, kLoadedBefore };

struct Candidate {
  StagedFile file;
  Fate fate = Fate::kLoaded;
  FileLoadReport report;

  uint64_t rows_loaded() const { return fate == Fate::kLoaded ? report.rows_parsed - report.errors : 0; }
};

std::string HistoryPath(const TableLoad& load, const StagedFile& file) {
  return fmt::format("{}/{}", load.source.owner->id, file.path);
}

/// Applies the load history, and then SIZE_LIMIT, which stops once it has been exceeded.
std::vector<Candidate> Choose(StatementContext& context, const TableLoad& load,
                              std::vector<StagedFile> files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const StagedFile& file : files) paths.push_back(HistoryPath(load, file));
  const std::vector<std::optional<LoadRecord>> history = context.transaction().FindLoads(load.table, paths);

  std::vector<Candidate> candidates;
  uint64_t bytes = 0;
  for (size_t index = 0; index < files.size() && bytes <= load.options.size_limit.value_or(UINT64_MAX);
       ++index) {
    const bool known = !load.options.force && history[index] && history[index]->checksum == files[index].md5;
    if (!known) bytes += files[index].bytes;
    candidates.push_back({std::move(files[index]), known ? Fate::kLoadedBefore : Fate::kLoaded});
  }
  return candidates;
}

void AddFile(PlanNode& node, const StagedFile& file) {
  if (node.Is<StageScanNode>()) node.As<StageScanNode>().files.push_back(file);
  for (const PlanPtr& input : node.inputs) AddFile(*input, file);
}

/// Writes the rows of the files that do not fail. Which fail is known only once they are read, so if one that
/// does has given rows, everything written is discarded and the others are read again.
std::vector<WrittenFile> WriteRows(StatementContext& context, const TableLoad& load,
                                   std::vector<Candidate>& candidates) {
  for (;;) {
    auto plan = Deserialize<PhysicalPlan>(Serialize(*load.plan));
    std::vector<Candidate*> scanned;
    for (Candidate& candidate : candidates) {
      if (candidate.fate != Fate::kLoaded) continue;
      scanned.push_back(&candidate);
      for (const Fragment& fragment : plan.fragments) AddFile(*fragment.root, candidate.file);
    }
    if (scanned.empty()) return {};

    Outcome outcome = context.Run(plan).outcome;
    FIRN_CHECK(outcome.loaded.size() == scanned.size());
    bool spoiled = false;
    for (FileLoadReport& report : outcome.loaded) {
      Candidate& candidate = *scanned[report.file];
      candidate.report = std::move(report);
      if (!FailsFile(load.options, candidate.report)) continue;
      spoiled |= candidate.rows_loaded() > 0;
      candidate.fate = Fate::kFailed;
    }
    if (!spoiled) return std::move(outcome.written);
    for (const WrittenFile& written : outcome.written) {
      context.account().store().Delete(PartitionKey(written.metadata.file.id));
    }
  }
}

std::vector<Value> ResultRow(const TableLoad& load, const Candidate& candidate) {
  const Value name = Value::String(load.source.NameOf(candidate.file));
  if (candidate.fate == Fate::kLoadedBefore) {
    return {name,
            Value::String("LOAD_SKIPPED"),
            Value::Integer(0),
            Value::Integer(0),
            {},
            Value::Integer(1),
            Value::String("File was loaded before."),
            {},
            {},
            {}};
  }
  const FileLoadReport& report = candidate.report;
  const LoadFault fault = report.first_fault.value_or(LoadFault());
  const auto number = [](uint64_t value) { return value == 0 ? Value() : Value::Integer(value); };
  const auto text = [](const std::string& value) { return value.empty() ? Value() : Value::String(value); };
  const char* status = report.errors == 0 ? "LOADED" : "PARTIALLY_LOADED";
  return {name,
          Value::String(candidate.fate == Fate::kFailed ? "LOAD_FAILED" : status),
          Value::Integer(report.rows_parsed),
          Value::Integer(candidate.rows_loaded()),
          Value::Integer(ErrorLimit(load.options, report.rows_parsed)),
          Value::Integer(std::max<uint64_t>(report.errors, report.first_fault ? 1 : 0)),
          text(fault.message),
          number(fault.line),
          number(fault.character),
          text(fault.column)};
}

}  // namespace

std::vector<ResultColumn> LoadResultColumns() {
  constexpr Type kCount = Type::Number();
  return {{"file"},
          {"status"},
          {"rows_parsed", kCount},
          {"rows_loaded", kCount},
          {"error_limit", kCount},
          {"errors_seen", kCount},
          {"first_error"},
          {"first_error_line", kCount},
          {"first_error_character", kCount},
          {"first_error_column_name"}};
}

void RunLoad(StatementContext& context, const TableLoad& load, std::vector<StagedFile> files,
             StatementResult& result) {
  std::vector<Candidate> candidates = Choose(context, load, std::move(files));
  if (!load.names_files)
    std::erase_if(candidates, [](const Candidate& each) { return each.fate == Fate::kLoadedBefore; });
  const uint64_t inserted = AddWrittenFiles(context, load.table, WriteRows(context, load, candidates));

  ResultBuilder rows(LoadResultColumns());
  std::vector<LoadRecord> records;
  std::vector<StagedFile> purged;
  uint64_t reported = 0;
  for (const Candidate& candidate : candidates) {
    const FileLoadReport& report = candidate.report;
    if (!load.options.return_failed_only || report.first_fault) rows.AddRow(ResultRow(load, candidate));
    if (candidate.fate != Fate::kLoaded) continue;
    reported += candidate.rows_loaded();
    records.push_back({HistoryPath(load, candidate.file), candidate.file.md5, report.rows_parsed,
                       candidate.rows_loaded(), report.errors,
                       report.first_fault ? report.first_fault->message : ""});
    if (load.options.purge && report.errors == 0) purged.push_back(candidate.file);
  }
  FIRN_CHECK(inserted == reported);

  if (!records.empty()) context.transaction().RecordLoads(load.table, std::move(records), load.options.force);
  context.AfterCommit([stage = load.source.files, purged = std::move(purged)] {
    for (const StagedFile& file : purged) stage.Remove(file);
  });
  result.counts = DmlCounts{.inserted = inserted};
  result.rows = candidates.empty() ? ResultSet::Status("Copy executed with 0 files processed.")
                                   : std::move(rows).Finish();
}

}  // namespace firn
