#include "catalog/table_version.h"

#include <algorithm>
#include <span>
#include <unordered_set>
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

/// The parts of a version that may yet turn out to be its own.
struct OpenParts {
  std::vector<ManifestLink> links;

  void RemoveShared(OpenParts& other) {
    std::unordered_set<Uuid> here;
    std::unordered_set<Uuid> shared;
    for (const ManifestLink& link : links) here.insert(link.id);
    std::erase_if(other.links, [&](const ManifestLink& link) {
      return here.contains(link.id) && shared.insert(link.id).second;
    });
    std::erase_if(links, [&](const ManifestLink& link) { return shared.contains(link.id); });
  }

  uint32_t Height(ManifestStore& manifests) const {
    uint32_t height = 0;
    for (const ManifestPtr& manifest : manifests.Load(links)) height = std::max(height, manifest->height);
    return height;
  }

  /// Replaces the manifests of `height` by their children.
  void Open(ManifestStore& manifests, uint32_t height) {
    const std::vector<ManifestPtr> loaded = manifests.Load(links);
    std::vector<ManifestLink> opened;
    for (size_t i = 0; i < links.size(); ++i) {
      if (loaded[i]->height == height) {
        opened.append_range(loaded[i]->children);
      } else {
        opened.push_back(links[i]);
      }
    }
    links = std::move(opened);
  }
};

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

TableVersionPtr TableVersion::Without(const TableVersion& other) const {
  OpenParts mine{files_->Links()};
  OpenParts theirs{other.files_->Links()};
  for (mine.RemoveShared(theirs); !mine.links.empty(); mine.RemoveShared(theirs)) {
    const uint32_t height = std::max(mine.Height(manifests_), theirs.Height(manifests_));
    if (height == 0) break;
    mine.Open(manifests_, height);
    theirs.Open(manifests_, height);
  }
  return std::make_shared<TableVersion>(manifests_, FileSet{.recent = std::move(mine.links)}, Point(), false);
}

TableVersionPtr TableVersion::Of(const std::vector<FileRef>& files) const {
  FileSet set;
  for (const FileRef& file : files) set.recent.push_back({file.id});
  return std::make_shared<TableVersion>(manifests_, std::move(set), Point(), false);
}

std::vector<FileRef> TableVersion::Files() const {
  return Files([](const FileSummary&) { return true; });
}

}  // namespace firn
