#include "catalog/table_version.h"

#include <algorithm>
#include <span>
#include <utility>

#include "catalog/manifest.h"

namespace firn {
namespace {

const FieldStatistics* FindField(const FileSummary& summary, FieldId field) {
  const auto found = std::ranges::lower_bound(summary.fields, field, {}, &FieldStatistics::field);
  return found != summary.fields.end() && found->field == field ? &*found : nullptr;
}

void WalkLinks(ManifestStore& manifests, std::span<const ManifestLink> links, TableVersion::Filter keep,
               FunctionRef<void(const FileRef&, const FileSummary&)> visit) {
  for (const ManifestPtr& manifest : manifests.Load(links)) {
    if (!keep(manifest->summary)) continue;
    if (manifest->height == 0) {
      visit(manifest->file(), manifest->summary);
    } else {
      WalkLinks(manifests, manifest->children, keep, visit);
    }
  }
}

}  // namespace

const ColumnRange* FileSummary::Range(FieldId field) const {
  const FieldStatistics* statistics = FindField(*this, field);
  return statistics && statistics->range.rows == rows ? &statistics->range : nullptr;
}

void FileSummary::Merge(const FileSummary& other) {
  files += other.files;
  rows += other.rows;
  bytes += other.bytes;
  auto place = fields.begin();
  for (const FieldStatistics& theirs : other.fields) {
    while (place != fields.end() && place->field < theirs.field) ++place;
    if (place == fields.end() || place->field != theirs.field) {
      place = fields.insert(place, theirs);
    } else {
      place->range.Merge(theirs.range);
      place->distinct.Merge(theirs.distinct);
    }
  }
}

TableVersion::TableVersion(ManifestStore& manifests, FileSet files, Point point, bool committed)
    : manifests_(manifests),
      files_(std::make_unique<FileSet>(std::move(files))),
      point_(point),
      committed_(committed) {}

TableVersion::~TableVersion() = default;

const FileSummary& TableVersion::summary() const {
  const std::lock_guard lock(mutex_);
  if (!summary_) {
    auto summary = std::make_unique<FileSummary>();
    for (const ManifestPtr& manifest : manifests_.Load(files_->Links())) summary->Merge(manifest->summary);
    summary_ = std::move(summary);
  }
  return *summary_;
}

ColumnRange TableVersion::Range(const TableColumn& column) const {
  const FieldStatistics* stored = FindField(summary(), column.field);
  ColumnRange range = stored ? stored->range : ColumnRange{};
  if (const uint64_t absent = rows() - range.rows; absent > 0) {
    range.Merge({column.if_absent, column.if_absent, column.if_absent.is_null() ? absent : 0, absent});
  }
  return range;
}

double TableVersion::Distinct(const TableColumn& column) const {
  const FieldStatistics* stored = FindField(summary(), column.field);
  double distinct = 0;
  if (stored)
    distinct =
        std::min(stored->distinct.Estimate(), static_cast<double>(stored->range.rows - stored->range.nulls));
  const bool defaulted = !column.if_absent.is_null() && (stored ? stored->range.rows : 0) < rows();
  return distinct + (defaulted ? 1 : 0);
}

void TableVersion::Walk(Filter keep, FunctionRef<void(const FileRef&, const FileSummary&)> visit) const {
  WalkLinks(manifests_, files_->Links(), keep, visit);
}

std::vector<FileRef> TableVersion::Files(Filter keep) const {
  std::vector<FileRef> files;
  Walk(keep, [&](const FileRef& file, const FileSummary&) { files.push_back(file); });
  return files;
}

std::vector<FileRef> TableVersion::Files() const {
  return Files([](const FileSummary&) { return true; });
}

}  // namespace firn
