#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

namespace firn {

/// Holds memory that can be given up without failing anything, such as a cache.
class Reclaimable {
 public:
  virtual ~Reclaimable() = default;
  /// Releases about `bytes` back to the budget. Must not charge the budget.
  virtual void Reclaim(size_t bytes) = 0;
};

/// One limit for a worker's caches and queries together. Safe to call from any thread.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  /// Takes `bytes` if they are free. Never reclaims, so a cache may call it under its own lock.
  bool TryCharge(size_t bytes);
  /// Takes `bytes`, reclaiming if it must. Throws errors::kOutOfMemory if that is not enough.
  void Charge(size_t bytes);
  void Release(size_t bytes) { used_ -= bytes; }
  /// Reclaims what it can of any excess. What is already charged stays charged.
  void SetLimit(size_t limit);

  void AddReclaimable(Reclaimable* holder);
  void RemoveReclaimable(Reclaimable* holder);

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }

 private:
  size_t Excess() const;

  std::atomic<size_t> limit_;
  std::atomic<size_t> used_ = 0;
  std::mutex mutex_;
  std::vector<Reclaimable*> reclaimables_;
};

/// A share of a budget, given back on destruction. For one thread at a time.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryBudget& budget) : budget_(&budget) {}
  MemoryReservation(MemoryReservation&& other) noexcept;
  MemoryReservation& operator=(MemoryReservation&& other) noexcept;
  ~MemoryReservation() { budget_->Release(bytes_); }

  void Resize(size_t bytes);
  void Grow(size_t bytes) { Resize(bytes_ + bytes); }
  size_t bytes() const { return bytes_; }

 private:
  MemoryBudget* budget_;
  size_t bytes_ = 0;
};

}  // namespace firn
