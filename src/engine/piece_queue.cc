#include "engine/piece_queue.h"

#include <algorithm>

#include "base/clock.h"

namespace firn {

PieceQueue::PieceQueue(const std::vector<ScanPiece>& pieces)
    : waiting_(pieces.begin(), pieces.end()), started_at_(MonotonicNanos()) {}

std::optional<std::pair<ScanPiece, size_t>> PieceQueue::Take() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return std::nullopt;
  const ScanPiece piece = waiting_.front();
  waiting_.pop_front();
  return std::pair(piece, taken_++);
}

void PieceQueue::CountFinished() {
  const std::scoped_lock lock(mutex_);
  ++finished_;
}

int64_t PieceQueue::Pace() const {
  return (MonotonicNanos() - started_at_) / std::max<int64_t>(finished_, 1);
}

int64_t PieceQueue::NanosPerPiece() const {
  const std::scoped_lock lock(mutex_);
  return finished_ == 0 ? 0 : Pace();
}

PieceQueue::Loot PieceQueue::Steal(size_t most, int64_t nanos) {
  const std::scoped_lock lock(mutex_);
  Loot loot;
  const int64_t pace = Pace();
  while (loot.pieces.size() < most && static_cast<int64_t>(waiting_.size()) * pace > nanos) {
    loot.pieces.push_back(waiting_.back());
    waiting_.pop_back();
  }
  loot.ask_again = finished_ == 0 && !waiting_.empty();
  return loot;
}

std::vector<ScanPiece> PieceQueue::Drain() {
  const std::scoped_lock lock(mutex_);
  std::vector<ScanPiece> left(waiting_.begin(), waiting_.end());
  waiting_.clear();
  return left;
}

}  // namespace firn
