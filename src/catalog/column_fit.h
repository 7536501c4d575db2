#pragma once

#include "catalog/object.h"
#include "catalog/table_version.h"

/// Keeps a table's rows within its columns' types, although ALTER TABLE rewrites nothing and INSERT takes no
/// lock. Statistics alone decide it.
namespace firn {

/// Throws unless field ids and names are unique, and the ids were given by `table`.
void CheckColumns(const TableDefinition& table);

/// Throws unless `files`, written for the columns of `before`, can be read with those of `after`.
void CheckColumnChange(const TableDefinition& before, const TableDefinition& after,
                       const TableVersion& files);

/// Throws if `file` has a NULL or a number that the columns of `table` do not allow.
void CheckFileFits(const TableDefinition& table, const FileMetadata& file);

}  // namespace firn
