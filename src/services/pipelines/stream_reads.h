#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "compiler/binder/inputs.h"

namespace firn {

/// Makes every read of a stream in a session's open transaction give the same rows. Safe to call from any
/// thread.
class StreamReads {
 public:
  /// Forgets all reads. `start` is that of the transaction that opens, or none when one ends.
  void Reset(std::optional<Point> start);

  /// What a statement whose snapshot is at `now`, and has `stream`, must read.
  StreamRead Of(const ObjectPtr& stream, Point now) const;
  /// A statement has run with `read`.
  void Note(const StreamRead& read);

 private:
  mutable std::mutex mutex_;
  std::optional<Point> start_;
  std::map<ObjectId, ObjectPtr> first_;
};

}  // namespace firn
