#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/binder/inputs.h"
#include "data/file_format.h"
#include "services/loading/stage_files.h"
#include "services/statement_context.h"
#include "sql/node.h"

/// From `@stage/path` and the names of file formats to what they stand for.
namespace firn {

/// The Object::details of a stage. Those of a file format are a FileFormat.
struct StageDetails {
  FileFormat format;
  /// If set, the name, in full, of the file format that stands in for `format`, whatever it is by then.
  std::vector<std::string> format_name;
  CopyOptions copy;
  FIRN_FIELDS(format, format_name, copy)
};

/// A path within an internal stage. It selects the files whose paths start with it.
struct StagePlace {
  ObjectPtr owner;  ///< The stage, or the table or user whose stage it is.
  StageFiles files;
  std::string path;

  /// Snowflake's defaults, unless it is a named stage.
  StageDetails Details() const;
  /// As LIST and COPY show it.
  std::string NameOf(const StagedFile& file) const;
  /// The files here. If `options` has PATTERN, only those whose whole path or whole NameOf it matches.
  std::vector<StagedFile> List(const ast::Options& options) const;
};

enum class StageUse : uint8_t { kRead, kWrite };

NameContext CurrentNames(const StatementContext& context);

/// Requires the privilege for `use`.
StagePlace ResolveStage(StatementContext& context, const NameContext& names,
                        const ast::StageLocation& location, StageUse use);

/// While running: once the statement has committed, deletes the files of `stage` if it no longer exists.
void DeleteFilesIfDropped(StatementContext& context, ObjectId stage);

/// The session's temporary stages and tables, whose staged files end with it.
std::vector<ObjectId> TemporaryStages(const Snapshot& snapshot);

/// The named file format that a FILE_FORMAT option refers to, on which it requires USAGE; null if none.
ObjectPtr ResolveNamedFormat(StatementContext& context, const NameContext& names, const ast::Option& option);

/// What a FILE_FORMAT option says: a name, or options, or FORMAT_NAME and options that override it.
FileFormat ResolveFormat(StatementContext& context, const NameContext& names, const ast::Option& option);

/// The FILE_FORMAT among `options`, else the stage's. The two are never merged.
FileFormat FormatFor(StatementContext& context, const NameContext& names, const StagePlace& place,
                     const ast::Options& options);

}  // namespace firn
