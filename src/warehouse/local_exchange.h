#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/execution.h"

namespace firn {

/// Carries one query's rows between workers in this process, as the bytes that a network would carry.
class LocalExchange {
 public:
  /// What waits for a worker is charged to its budget.
  explicit LocalExchange(const std::vector<MemoryBudget*>& budgets);

  /// Wakes every worker that waits for rows, with an error.
  void Abort();

  class Endpoint final : public Peers {
   public:
    Endpoint(LocalExchange& exchange, size_t rank) : exchange_(exchange), rank_(rank) {}

    size_t rank() const override { return rank_; }
    size_t workers() const override { return exchange_.inboxes_.size(); }
    size_t OwnerOf(const FileId& file) const override;
    void Send(uint32_t fragment, size_t to, uint64_t sequence, const Batch& batch) override;
    void FinishSending(uint32_t fragment) override;
    std::vector<Batch> Receive(uint32_t fragment) override;

   private:
    LocalExchange& exchange_;
    size_t rank_;
  };

 private:
  struct Frame {
    size_t sender;
    uint64_t sequence;
    std::string bytes;
  };

  struct Inbox {
    MemoryReservation memory;
    std::map<uint32_t, std::vector<Frame>> frames;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Inbox> inboxes_;
  std::map<uint32_t, size_t> finished_senders_;
  bool aborted_ = false;
};

}  // namespace firn
