#include "warehouse/local_exchange.h"

#include <algorithm>
#include <utility>

#include "base/error_codes.h"
#include "data/hash.h"
#include "data/vector_codec.h"

namespace firn {

LocalExchange::LocalExchange(const std::vector<MemoryBudget*>& budgets) {
  for (MemoryBudget* budget : budgets) inboxes_.push_back({MemoryReservation(*budget)});
}

void LocalExchange::Abort() {
  const std::scoped_lock lock(mutex_);
  aborted_ = true;
  changed_.notify_all();
}

// Rendezvous hashing: the highest bidder has the file, so a new worker takes only its own share.
size_t LocalExchange::Endpoint::OwnerOf(const FileId& file) const {
  const auto bid = [&](size_t rank) { return HashWord(CombineHashes(file.high ^ file.low, HashWord(rank))); };
  size_t owner = 0;
  for (size_t rank = 1; rank < workers(); ++rank) owner = bid(rank) > bid(owner) ? rank : owner;
  return owner;
}

void LocalExchange::Endpoint::Send(uint32_t fragment, size_t to, uint64_t sequence, const Batch& batch) {
  std::string bytes = EncodeBatch(batch);
  const std::scoped_lock lock(exchange_.mutex_);
  if (exchange_.aborted_) throw Error(errors::kCanceled, "SQL execution canceled");
  Inbox& inbox = exchange_.inboxes_[to];
  inbox.memory.Grow(bytes.size());
  inbox.frames[fragment].push_back({rank_, sequence, std::move(bytes)});
}

void LocalExchange::Endpoint::FinishSending(uint32_t fragment) {
  const std::scoped_lock lock(exchange_.mutex_);
  ++exchange_.finished_senders_[fragment];
  exchange_.changed_.notify_all();
}

std::vector<Batch> LocalExchange::Endpoint::Receive(uint32_t fragment) {
  std::unique_lock lock(exchange_.mutex_);
  exchange_.changed_.wait(
      lock, [&] { return exchange_.aborted_ || exchange_.finished_senders_[fragment] == workers(); });
  if (exchange_.aborted_) throw Error(errors::kCanceled, "SQL execution canceled");
  std::vector<Frame> frames = std::move(exchange_.inboxes_[rank_].frames[fragment]);
  lock.unlock();
  std::ranges::stable_sort(frames, {},
                           [](const Frame& frame) { return std::pair(frame.sender, frame.sequence); });
  std::vector<Batch> batches;
  batches.reserve(frames.size());
  for (Frame& frame : frames) batches.push_back(DecodeBatch(std::exchange(frame.bytes, {})));
  return batches;
}

}  // namespace firn
