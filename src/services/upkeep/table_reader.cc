#include "services/upkeep/table_reader.h"

#include <algorithm>
#include <utility>

#include "plan/relational.h"
#include "plan/sources.h"

namespace firn {
namespace {

Column ColumnOf(const TableColumn& column) { return {static_cast<ColumnId>(column.field), column.type}; }

}  // namespace

TableReader::TableReader(const Object& table, Warehouse& warehouse, QueryControl& control)
    : table_(table), warehouse_(warehouse), control_(control) {}

Column TableReader::Hidden(FieldId field) const {
  return {static_cast<ColumnId>(table_.table.next_field + (field - kOriginFileField)), Type::Number()};
}

Batch TableReader::Read(std::span<const FileRef> files, std::span<const ExprPtr> values) const {
  auto scan = MakePlan<ScanNode>();
  scan->id = 2;
  scan->files.assign(files.begin(), files.end());
  scan->files_total = files.size();
  for (const TableColumn& column : table_.table.columns) {
    scan->columns.push_back({ColumnOf(column), column.field, column.if_absent});
  }
  for (FieldId field = kOriginFileField; field <= kCurrentRowField; ++field) {
    scan->columns.push_back({Hidden(field), field});
  }

  auto project = MakePlan<ProjectNode>(std::move(scan));
  project->id = 1;
  PhysicalPlan plan;
  Fragment& fragment = plan.fragments.emplace_back();
  ColumnId last = Hidden(kCurrentRowField).id;
  for (const ExprPtr& value : values) {
    fragment.output.push_back({++last, value->type});
    project->assignments.push_back({fragment.output.back(), value});
  }
  fragment.root = std::move(project);

  Batch rows = Concatenate(warehouse_.Run(plan, control_).batches);
  uint64_t expected = 0;
  for (const FileRef& file : files) expected += file.rows;
  FIRN_CHECK(rows.rows == expected);
  return rows;
}

std::vector<PartitionColumn> TableReader::StoredColumns() const {
  std::vector<PartitionColumn> columns;
  columns.reserve(table_.table.columns.size() + 2);
  for (const TableColumn& column : table_.table.columns) {
    columns.push_back({column.field, column.name, column.type});
  }
  columns.push_back({kOriginFileField, "METADATA$ORIGIN_FILE", Type::Number()});
  columns.push_back({kOriginRowField, "METADATA$ORIGIN_ROW", Type::Number()});
  return columns;
}

std::vector<ExprPtr> TableReader::StoredValues() const {
  std::vector<ExprPtr> values;
  values.reserve(table_.table.columns.size() + 2);
  for (const TableColumn& column : table_.table.columns) values.push_back(MakeColumn(ColumnOf(column)));
  const auto first_place = [&](FieldId origin, FieldId current) {
    return MakeCoalesce({MakeColumn(Hidden(origin)), MakeColumn(Hidden(current))}, Type::Number());
  };
  values.push_back(first_place(kOriginFileField, kCurrentFileField));
  values.push_back(first_place(kOriginRowField, kCurrentRowField));
  return values;
}

}  // namespace firn
