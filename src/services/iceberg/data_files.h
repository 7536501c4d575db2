#pragma once

#include <string>

#include "catalog/object.h"
#include "expr/settings.h"
#include "services/upkeep/table_reader.h"
#include "storage/partition_layout.h"

/// How a table's columns and micro-partitions look to an Iceberg reader. docs/iceberg.md has the types.
namespace firn {

class ObjectStore;

std::string IcebergTypeName(const Type& type);

/// Whether a reader that knows only Iceberg's types gets the table's values from this file.
bool IcebergCanRead(const PartitionLayout& file, const TableDefinition& table);

/// Writes the rows of `file` to a new file in `folder`, which it can read. Throws rather than alter a value.
FileRef CopyForIceberg(const FileRef& file, const TableDefinition& table, const TableReader& reader,
                       const Settings& settings, ObjectStore& folder);

}  // namespace firn
