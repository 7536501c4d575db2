#include "services/statements/named_rows.h"

#include <algorithm>
#include <ranges>

#include "catalog/routine.h"
#include "compiler/binder/object_names.h"
#include "services/statements/listing.h"

namespace firn {

NamedRows::NamedRows(std::string_view columns) {
  for (const auto word : std::views::split(columns, ' ')) {
    const std::string_view column(word);
    const Type type = column.ends_with(":n")   ? Type::Number()
                      : column.ends_with(":t") ? kListedTime
                                               : Type::Text();
    columns_.push_back({std::string(column.substr(0, column.find(':'))), type});
  }
}

bool NamedRows::Fill(std::string_view column, Value value) {
  const auto found = std::ranges::find(columns_, column, &ResultColumn::name);
  if (found == columns_.end()) return false;
  rows_.back()[found - columns_.begin()] = std::move(value);
  return true;
}

void NamedRows::Add(Cells cells) {
  rows_.emplace_back(columns_.size());
  Extend(cells);
}

void NamedRows::Extend(Cells cells) {
  for (const auto& [column, value] : cells) FIRN_CHECK(Fill(column, value));
}

void NamedRows::AddObject(const Snapshot& snapshot, const Object& object, Cells cells) {
  const NameContext home = HomeOf(snapshot, object);
  Add({});
  Fill("name", TextValue(PlainName(object)));
  Fill("database_name", TextValue(home.database));
  Fill("schema_name", TextValue(home.schema));
  Fill("created_on", TimeValue(object.created.time));
  Fill("owner", TextValue(OwnerOf(snapshot, object)));
  Fill("owner_role_type", TextValue("ROLE"));
  Fill("comment", TextValue(object.comment.value_or("")));
  Extend(cells);
}

ResultBuilder NamedRows::Builder() && {
  ResultBuilder builder(std::move(columns_));
  for (std::vector<Value>& row : rows_) builder.AddRow(std::move(row));
  return builder;
}

std::string OwnerOf(const Snapshot& snapshot, const Object& object) {
  const ObjectPtr role = snapshot.Find(object.owner);
  return role == nullptr ? "" : role->name;
}

}  // namespace firn
