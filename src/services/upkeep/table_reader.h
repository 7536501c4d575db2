#pragma once

#include <span>
#include <vector>

#include "catalog/object.h"
#include "expr/expr.h"
#include "storage/partition_writer.h"
#include "warehouse/warehouse.h"

namespace firn {

/// Reads chosen files of a table on a warehouse. Its expressions use field ids as column ids.
class TableReader {
 public:
  /// All must outlive this.
  TableReader(const Object& table, Warehouse& warehouse, QueryControl& control);

  /// A flat vector for each of `values`, over the rows of `files` in order. Requires: at least one file.
  Batch Read(std::span<const FileRef> files, std::span<const ExprPtr> values) const;

  /// All that a copy of a row must store: the table's columns, then the row's identity.
  std::vector<PartitionColumn> StoredColumns() const;
  /// The values of StoredColumns.
  std::vector<ExprPtr> StoredValues() const;

 private:
  Column Hidden(FieldId field) const;

  const Object& table_;
  Warehouse& warehouse_;
  QueryControl& control_;
};

}  // namespace firn
