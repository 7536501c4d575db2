#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/external_location.h"
#include "data/file_format.h"
#include "data/file_request.h"
#include "plan/plan_node.h"

namespace firn {

/// Reads files of a stage. Rows come in long runs of file order. Each file is read by one worker, which
/// reports on it in the query's outcome.
struct StageScanNode : PlanNodeOf<PlanKind::kStageScan> {
  std::string stage_name;  ///< For people only.
  std::vector<Column> columns;
  /// `request.fields` has one entry for each of `columns`.
  FileRequest request;
  std::vector<StagedFile> files;
  std::optional<ExternalLocation> external;  ///< Where the files are, if not in the account's store.
  FIRN_FIELDS(stage_name, columns, request, files, external)
};

}  // namespace firn
