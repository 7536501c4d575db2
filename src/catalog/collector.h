#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/function_ref.h"
#include "catalog/catalog.h"

namespace firn {

/// A micro-partition as the object store lists it.
struct StoredFile {
  FileId id;
  int64_t written = 0;  ///< UTC nanoseconds.
};

/// Decides what can be deleted: expire, mark, wait, delete. Any number of servers may run any step at any
/// time, and a step that is cut short is finished by a later run.
class Collector {
 public:
  /// `margin_nanos` must exceed the difference between any two servers' clocks.
  explicit Collector(Catalog& catalog, int64_t margin_nanos = 600 * kNanosPerSecond);

  /// Forgets the versions and dropped objects that no retention, hold or running statement needs.
  void ExpireHistory();
  /// Marks the files and manifests that no remaining version has. Returns how many files.
  size_t MarkUnreachable();
  /// Marks those of `files` that were never committed, and are older than every open transaction. Returns
  /// how many.
  size_t MarkOrphans(std::span<const StoredFile> files);
  /// A time before every running statement and open transaction began, on any server.
  int64_t SettledTime() const;
  /// Deletes what was marked before every running statement and open transaction began. `delete_file` must
  /// accept a file that is already gone. Returns how many files.
  size_t Sweep(FunctionRef<void(FileId)> delete_file);

 private:
  CatalogParts& parts_;
  const int64_t margin_nanos_;
};

}  // namespace firn
