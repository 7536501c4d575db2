#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/fields.h"

namespace firn {

/// A row group of one of a scan's files, or all of them.
struct ScanPiece {
  static constexpr uint32_t kWholeFile = UINT32_MAX;

  uint32_t file = 0;  ///< An index into ScanNode::files.
  uint32_t row_group = 0;
  FIRN_FIELDS(file, row_group)
};

/// The pieces that a worker has yet to start. It takes them from the front, and thieves from the back.
/// Safe to call from any thread.
class PieceQueue {
 public:
  struct Loot {
    std::vector<ScanPiece> pieces;
    /// Pieces are waiting, but the owner has finished none, so its pace is not known yet.
    bool ask_again = false;
    FIRN_FIELDS(pieces, ask_again)
  };

  explicit PieceQueue(const std::vector<ScanPiece>& pieces);

  /// The next piece, and how many were taken before it.
  std::optional<std::pair<ScanPiece, size_t>> Take();
  void CountFinished();
  /// The wall time that has passed for each piece finished.
  int64_t NanosPerPiece() const;
  /// Up to `most` pieces that the owner, at its pace so far, would not finish within `nanos`.
  Loot Steal(size_t most, int64_t nanos);
  /// All that are left.
  std::vector<ScanPiece> Drain();

 private:
  int64_t Pace() const;

  mutable std::mutex mutex_;
  std::deque<ScanPiece> waiting_;
  int64_t started_at_;
  size_t taken_ = 0;
  size_t finished_ = 0;
};

}  // namespace firn
