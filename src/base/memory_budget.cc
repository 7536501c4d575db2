#include "base/memory_budget.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error_codes.h"

namespace firn {

bool MemoryBudget::TryCharge(size_t bytes) {
  const size_t limit = limit_;
  size_t used = used_;
  do {
    if (used > limit || bytes > limit - used) return false;
  } while (!used_.compare_exchange_weak(used, used + bytes));
  return true;
}

void MemoryBudget::Charge(size_t bytes) {
  if (TryCharge(bytes)) return;
  const std::scoped_lock lock(mutex_);
  // A cache may refill what it just gave up, so ask a few times.
  for (int attempt = 0; attempt < 4 && bytes <= limit_; ++attempt) {
    for (Reclaimable* holder : reclaimables_) {
      holder->Reclaim((bytes << attempt) + Excess());
      if (TryCharge(bytes)) return;
    }
  }
  throw Error(errors::kOutOfMemory,
              fmt::format("The statement needs more than the memory limit of {} MB. Raise it with --memory.",
                          limit_ >> 20));
}

void MemoryBudget::SetLimit(size_t limit) {
  const std::scoped_lock lock(mutex_);
  limit_ = limit;
  for (Reclaimable* holder : reclaimables_) {
    if (const size_t excess = Excess(); excess > 0) holder->Reclaim(excess);
  }
}

size_t MemoryBudget::Excess() const {
  const size_t used = used_;
  return used - std::min(used, limit());
}

void MemoryBudget::AddReclaimable(Reclaimable* holder) {
  const std::scoped_lock lock(mutex_);
  reclaimables_.push_back(holder);
}

void MemoryBudget::RemoveReclaimable(Reclaimable* holder) {
  const std::scoped_lock lock(mutex_);
  std::erase(reclaimables_, holder);
}

MemoryReservation::MemoryReservation(MemoryReservation&& other) noexcept
    : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}

MemoryReservation& MemoryReservation::operator=(MemoryReservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void MemoryReservation::Resize(size_t bytes) {
  if (bytes > bytes_) {
    budget_->Charge(bytes - bytes_);
  } else if (bytes < bytes_) {
    budget_->Release(bytes_ - bytes);
  }
  bytes_ = bytes;
}

}  // namespace firn
