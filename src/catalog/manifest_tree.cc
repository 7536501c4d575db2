#include "catalog/manifest_tree.h"

#include <algorithm>
#include <utility>

namespace firn {
namespace {

using Links = std::vector<ManifestLink>;

ManifestPtr LoadOne(ManifestStore& manifests, const ManifestLink& link) {
  return manifests.Load({&link, 1}).front();
}

ManifestLink MakeParent(ManifestStore& manifests, std::span<const ManifestLink> children) {
  const std::vector<ManifestPtr> loaded = manifests.Load(children);
  auto parent = std::make_shared<Manifest>();
  parent->id = Uuid::Random();
  parent->height = loaded.front()->height + 1;
  parent->first = loaded.front()->first;
  parent->last = loaded.back()->last;
  parent->children.assign(children.begin(), children.end());
  for (const ManifestPtr& child : loaded) parent->summary.Merge(child->summary);
  return {parent->id, parent};
}

Links MakeParents(ManifestStore& manifests, std::span<const ManifestLink> children) {
  Links parents;
  for (size_t first = 0; first < children.size(); first += kManifestFanout) {
    parents.push_back(
        MakeParent(manifests, children.subspan(first, std::min(kManifestFanout, children.size() - first))));
  }
  return parents;
}

/// The manifests of `link`'s height that list its files and then `files`.
Links AppendBeneath(ManifestStore& manifests, const ManifestLink& link, const Links& files) {
  const ManifestPtr manifest = LoadOne(manifests, link);
  Links children = manifest->children;
  Links added = files;
  if (manifest->height > 1) {
    added = AppendBeneath(manifests, children.back(), files);
    children.pop_back();
  }
  children.insert(children.end(), added.begin(), added.end());
  return MakeParents(manifests, children);
}

class Removal {
 public:
  Removal(ManifestStore& manifests, std::vector<ManifestPtr> files)
      : manifests_(manifests), files_(std::move(files)) {
    std::ranges::sort(files_, {}, Position);
  }

  /// `links` without the files to remove, and without the manifests that this leaves empty.
  Links From(std::span<const ManifestLink> links) {
    const std::vector<ManifestPtr> loaded = manifests_.Load(links);
    Links kept;
    for (size_t i = 0; i < links.size(); ++i) {
      if (auto rest = From(links[i], *loaded[i])) kept.push_back(std::move(*rest));
    }
    return kept;
  }

  size_t found() const { return found_; }

 private:
  static uint64_t Position(const ManifestPtr& file) { return file->first; }

  std::optional<ManifestLink> From(const ManifestLink& link, const Manifest& manifest) {
    const auto first = std::ranges::lower_bound(files_, manifest.first, {}, Position);
    const auto end = std::ranges::upper_bound(files_, manifest.last, {}, Position);
    if (first == end) return link;
    if (manifest.height == 0) {
      // An uncommitted file's position may have been given to another since.
      if (std::none_of(first, end, [&](const ManifestPtr& file) { return file->id == link.id; })) return link;
      ++found_;
      return std::nullopt;
    }
    const size_t found_before = found_;
    const Links children = From(manifest.children);
    if (found_ == found_before) return link;
    if (children.empty()) return std::nullopt;
    return MakeParent(manifests_, children);
  }

  ManifestStore& manifests_;
  std::vector<ManifestPtr> files_;
  size_t found_ = 0;
};

}  // namespace

void AppendFiles(ManifestStore& manifests, FileSet& files, std::span<const ManifestPtr> added) {
  for (const ManifestPtr& file : added) files.recent.push_back({file->id, file});
  if (files.recent.size() < kManifestFanout) return;
  Links level = files.has_root() ? AppendBeneath(manifests, files.root, files.recent)
                                 : MakeParents(manifests, files.recent);
  while (level.size() > 1) level = MakeParents(manifests, level);
  files = {level.front(), {}};
}

size_t RemoveFiles(ManifestStore& manifests, FileSet& files, std::vector<ManifestPtr> removed) {
  if (removed.empty()) return 0;
  Removal removal(manifests, std::move(removed));
  files.recent = removal.From(files.recent);
  if (files.has_root()) {
    const Links root = removal.From({&files.root, 1});
    files.root = root.empty() ? ManifestLink{} : root.front();
  }
  while (files.has_root()) {
    const ManifestPtr root = LoadOne(manifests, files.root);
    if (root->height == 1 || root->children.size() > 1) break;
    files.root = root->children.front();
  }
  return removal.found();
}

}  // namespace firn
