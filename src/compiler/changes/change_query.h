#pragma once

#include <cstdint>

#include "compiler/changes/definition.h"

namespace firn::changes {

enum class Information : uint8_t {
  kMinimumDelta,
  kAppendOnly,
  kFullLog,
  kInitialRows,  ///< The rows at the start, as insertions.
};

/// The commits after `from`, up to and including `to`.
struct Interval {
  CommitNumber from = 0;
  CommitNumber to = 0;
};

/// Throws unless `source`, which has this `definition`, can give such information.
void CheckHasChanges(const Object& source, const Definition& definition, Information information);

/// Whether `object` has had CHANGE_TRACKING throughout `interval`.
bool WasTracked(const Snapshot& catalog, const Object& object, Interval interval);

/// Throws unless Time Travel reaches `start` in each table of `source`, and those and the source have been
/// tracked from then up to the commit `end`.
void CheckReadable(const Snapshot& catalog, const Definition& source, Point start, CommitNumber end);

/// The changes of `definition`: its columns, then those of METADATA$. Throws errors::kTimeTravelUnavailable
/// if a table's history is gone. Requires: CheckHasChanges.
BoundQuery QueryChanges(const Definition& definition, Information information, Interval interval,
                        const Snapshot& catalog, const Settings& settings);

}  // namespace firn::changes
