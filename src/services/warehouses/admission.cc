#include "services/warehouses/admission.h"

#include <algorithm>
#include <chrono>

namespace firn {
namespace {

/// A statement that has run for this long is a long one, whatever was expected of it.
constexpr int64_t kLongNanos = kNanosPerSecond;
constexpr std::chrono::milliseconds kQueueCheckInterval{50};

}  // namespace

void Admission::SetLevel(size_t level) {
  const std::scoped_lock lock(mutex_);
  level_ = level;
  AdmitWaiting();
}

Admission::Load Admission::load() const {
  const std::scoped_lock lock(mutex_);
  Load load{.last_used = last_used_};
  for (const Entry& entry : entries_) {
    load.workers = std::max(load.workers, static_cast<uint32_t>(entry.workers));
    ++(entry.lane == Lane::kQueue ? load.queued : load.running);
  }
  return load;
}

void Admission::CancelBefore(int64_t time) {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.arrived < time) entry.cancellation->Cancel();
  }
}

void Admission::AdmitWaiting() {
  const int64_t now = clock_.Now();
  const auto has_room = [&](Lane lane) {
    return static_cast<size_t>(std::ranges::count(entries_, lane, &Entry::lane)) < level_;
  };
  const auto runs_long = [&](const Entry& entry) {
    return entry.lane == Lane::kMain && (!entry.is_short || now - entry.started > kLongNanos);
  };
  for (Entry& entry : entries_) {
    if (entry.lane != Lane::kQueue) continue;
    if (has_room(Lane::kMain)) {
      entry.lane = Lane::kMain;
    } else if (!has_room(Lane::kExpress) || std::ranges::none_of(entries_, runs_long)) {
      return;
    } else if (entry.is_short) {
      entry.lane = Lane::kExpress;
    } else {
      continue;
    }
    entry.started = now;
    admitted_.notify_all();
  }
}

Admission::Seat::Seat(Admission& admission, const Statement& statement) : admission_(admission) {
  const std::scoped_lock lock(admission_.mutex_);
  admission_.last_used_ = admission_.clock_.Now();
  entry_ = admission_.entries_.insert(admission_.entries_.end(), {statement, admission_.last_used_});
  admission_.AdmitWaiting();
}

Admission::Seat::~Seat() {
  const std::scoped_lock lock(admission_.mutex_);
  admission_.last_used_ = admission_.clock_.Now();
  admission_.entries_.erase(entry_);
  admission_.AdmitWaiting();
}

void Admission::Seat::Await(FunctionRef<void()> meanwhile) {
  std::unique_lock lock(admission_.mutex_);
  while (entry_->lane == Lane::kQueue) {
    meanwhile();
    admission_.admitted_.wait_for(lock, kQueueCheckInterval);
  }
}

}  // namespace firn
