#pragma once

#include <vector>

#include "plan/plan.h"
#include "services/loading/stage.h"

namespace firn {

/// A COPY INTO a table, compiled.
struct TableLoad {
  ObjectId table = 0;
  StagePlace source;
  CopyOptions options;
  bool names_files = false;  ///< By FILES, so the result also mentions those that were loaded before.
  /// Writes the table from one StageScanNode, whose files are filled in when it runs.
  std::shared_ptr<const PhysicalPlan> plan;
};

std::vector<ResultColumn> LoadResultColumns();

/// While running: loads those of `files` that the table has not loaded before, records them in the same
/// transaction, and gives `result` a row for each.
void RunLoad(StatementContext& context, const TableLoad& load, std::vector<StagedFile> files,
             StatementResult& result);

}  // namespace firn
