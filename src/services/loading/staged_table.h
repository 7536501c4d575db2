#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "compiler/binder/inputs.h"
#include "plan/stage_scan.h"
#include "services/loading/stage.h"

/// Staged files as an item of FROM. The scan gains a column for each thing that the query asks of it: `$n` of
/// a CSV file, `$1`, `$1:name` or `$1:name::type` of another, or a METADATA$ column.
namespace firn {

/// The items of a COPY's select list, each with the name, type and NOT NULL of the column that it fills. An
/// item that is just a field is converted by the scan, where the format's options and ON_ERROR apply.
using LoadTargets = std::map<const ast::Expr*, FileField>;

/// A scan of no files and no columns yet.
std::unique_ptr<StageScanNode> NewStageScan(const StatementContext& context, const StagePlace& place,
                                            FileFormat format);

/// What a name such as METADATA$FILENAME reads; none for any other.
std::optional<FileField> MetadataField(const std::string& name);

/// The column of `scan` that reads `field`, added if it is new.
Column ColumnFor(StageScanNode& scan, const FileField& field, LogicalPlan& plan);

/// `scan` has no columns yet. `plan` and `settings` must outlive the result's functions.
ExternalTable StagedTable(std::unique_ptr<StageScanNode> scan, LogicalPlan& plan, const Settings& settings,
                          LoadTargets targets = {});

/// For BindHooks::stage, while `context`'s statement is being prepared.
ExternalTable BindStagedTable(StatementContext& context, const ast::StageTable& table,
                              const NameContext& names, LogicalPlan& plan);

}  // namespace firn
