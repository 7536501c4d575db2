#include "services/warehouses/meter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/serial.h"

namespace firn {
namespace {

constexpr int64_t kStoreEveryNanos = 9 * kNanosPerSecond;
constexpr int64_t kKeptNanos = 365 * kNanosPerDay;

std::string HourKey(int64_t time) { return fmt::format("{:010}", time / kMeteredHourNanos); }

}  // namespace

void Meter::Note(ObjectId warehouse, const std::string& name, size_t workers) {
  const std::scoped_lock lock(mutex_);
  if (workers == 0 && !running_.contains(warehouse)) return;
  const int64_t now = clock_.Now();
  Count(now);
  if (workers == 0) {
    running_.erase(warehouse);
  } else {
    Running& running = running_[warehouse];
    running = {name, workers, std::max(now, running.counted_until)};
  }
  if (workers == 0 || now - stored_ >= kStoreEveryNanos) Store(now);
}

std::vector<MeteredHour> Meter::Read() {
  {
    const std::scoped_lock lock(mutex_);
    const int64_t now = clock_.Now();
    Count(now);
    Store(now);
  }
  std::vector<MeteredHour> hours;
  for (const KeyValue& record : records_.Scan("")) {
    auto hour = Deserialize<MeteredHour>(record.value);
    if (!hours.empty() && hours.back().start == hour.start && hours.back().warehouse == hour.warehouse) {
      hours.back().worker_nanos += hour.worker_nanos;
    } else {
      hours.push_back(std::move(hour));
    }
  }
  return hours;
}

void Meter::Count(int64_t now) {
  for (auto& [warehouse, running] : running_) {
    while (running.counted_until < now) {
      const int64_t start = running.counted_until - (running.counted_until % kMeteredHourNanos);
      const int64_t until = std::min(now, start + kMeteredHourNanos);
      MeteredHour& hour = hours_[fmt::format("{}/{}/{}", HourKey(start), warehouse, writer_.ToString())];
      const int64_t used = (until - running.counted_until) * static_cast<int64_t>(running.workers);
      hour = {start, warehouse, running.name, hour.worker_nanos + used};
      running.counted_until = until;
    }
  }
}

void Meter::Store(int64_t now) {
  if (hours_.empty()) return;
  std::vector<KeyValue> records;
  records.reserve(hours_.size());
  for (const auto& [key, hour] : hours_) records.push_back({key, Serialize(hour)});
  records_.Put(records, Durability::kSynced);
  if (HourKey(now) != HourKey(stored_)) {
    records_.DeleteRange({HourKey(0), HourKey(now - kKeptNanos)}, Durability::kLazy);
  }
  std::erase_if(hours_, [&](const auto& entry) { return entry.second.start + kMeteredHourNanos <= now; });
  stored_ = now;
}

}  // namespace firn
