#include "services/pipelines/stream_reads.h"

namespace firn {

void StreamReads::Reset(std::optional<Point> start) {
  const std::scoped_lock lock(mutex_);
  start_ = start;
  first_.clear();
}

StreamRead StreamReads::Of(const ObjectPtr& stream, Point now) const {
  const std::scoped_lock lock(mutex_);
  // The statement may have begun before the transaction did.
  if (!start_ || start_->commit > now.commit) return {stream, now};
  const auto first = first_.find(stream->id);
  return {first == first_.end() ? stream : first->second, *start_};
}

void StreamReads::Note(const StreamRead& read) {
  const std::scoped_lock lock(mutex_);
  if (start_) first_.try_emplace(read.stream->id, read.stream);
}

}  // namespace firn
