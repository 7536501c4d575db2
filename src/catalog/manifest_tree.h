#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "catalog/manifest.h"

/// Derives one FileSet from another, copying only the paths to what changes.
namespace firn {

/// The most children of a manifest; also how many recent files make a checkpoint.
inline constexpr size_t kManifestFanout = 32;

/// Requires: `added` are unsaved files in order of position, all after those of `files`.
void AppendFiles(ManifestStore& manifests, FileSet& files, std::span<const ManifestPtr> added);

/// Returns how many of `removed` were in `files`.
size_t RemoveFiles(ManifestStore& manifests, FileSet& files, std::vector<ManifestPtr> removed);

}  // namespace firn
