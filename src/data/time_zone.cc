#include "data/time_zone.h"

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/ascii.h"
#include "base/error.h"
#include "data/calendar.h"

namespace firn {
namespace {

constexpr ErrorKind kUnknownTimeZone{100086, "22007"};

// No zone changes before the table starts. After it ends, each year repeats one of the table's last 28.
constexpr int32_t kFirstYear = 1800;
constexpr int32_t kEndYear = 2100;
constexpr int64_t kTableStart = ToDays({kFirstYear, 1, 1}) * kSecondsPerDay;
constexpr int64_t kTableEnd = ToDays({kEndYear, 1, 1}) * kSecondsPerDay;
constexpr int kBucketBits = 24;

/// A second within the table at which every zone is in the same state as at `nanos`.
int64_t TableSecond(Int128 nanos) {
  const auto [days, time] = SplitTimestamp(nanos);
  const int64_t second = (days * kSecondsPerDay) + (time / kNanosPerSecond);
  if (second < kTableEnd) return std::max(second, kTableStart);
  const int32_t year = ToCivil(days).year;
  const int32_t new_year = ToDays({year, 1, 1});
  int32_t twin = kEndYear - 1;
  while (IsLeapYear(twin) != IsLeapYear(year) || IsoWeekday(ToDays({twin, 1, 1})) != IsoWeekday(new_year))
    --twin;
  return second - ((new_year - ToDays({twin, 1, 1})) * kSecondsPerDay);
}

class TabulatedZone final : public TimeZone {
 public:
  explicit TabulatedZone(const std::chrono::time_zone& zone) {
    for (int64_t start = kTableStart; start < kTableEnd;) {
      const std::chrono::sys_info info = zone.get_info(std::chrono::sys_seconds(std::chrono::seconds(start)));
      const int64_t end = std::min<int64_t>(info.end.time_since_epoch().count(), kTableEnd);
      FIRN_CHECK(end > start);
      while (kTableStart + (static_cast<int64_t>(buckets_.size()) << kBucketBits) < end) {
        buckets_.push_back(static_cast<uint16_t>(periods_.size()));
      }
      periods_.push_back({end, static_cast<int32_t>(info.offset.count()), info.abbrev});
      start = end;
    }
    periods_.back().end = INT64_MAX / 2;
  }

  int32_t OffsetAt(Int128 utc_nanos) const override { return PeriodAt(TableSecond(utc_nanos))->offset; }

  int32_t OffsetOfLocal(Int128 local_nanos) const override {
    const int64_t local = TableSecond(local_nanos);
    const Period* period = PeriodAt(std::max(local - kSecondsPerDay, kTableStart));
    while (local - period->offset >= period->end && local - period[1].offset >= period->end) ++period;
    return period->offset;
  }

  std::string_view AbbreviationAt(Int128 utc_nanos) const override {
    return PeriodAt(TableSecond(utc_nanos))->abbreviation;
  }

 private:
  struct Period {
    int64_t end;
    int32_t offset;
    std::string abbreviation;
  };

  const Period* PeriodAt(int64_t second) const {
    const Period* period = &periods_[buckets_[(second - kTableStart) >> kBucketBits]];
    while (second >= period->end) ++period;
    return period;
  }

  std::vector<Period> periods_;
  std::vector<uint16_t> buckets_;  // The period at the start of each stretch of 2^kBucketBits seconds.
};

const std::chrono::time_zone* Locate(std::string_view name) {
  const std::chrono::tzdb& database = std::chrono::get_tzdb();
  for (const auto& zone : database.zones) {
    if (EqualsIgnoringCase(zone.name(), name)) return &zone;
  }
  for (const auto& link : database.links) {
    if (EqualsIgnoringCase(link.name(), name)) return database.locate_zone(link.target());
  }
  return nullptr;
}

}  // namespace

const TimeZone* TimeZone::Find(std::string_view name) {
  static std::mutex mutex;
  // Never destroyed, because threads may still be formatting while the process exits.
  static auto& zones = *new std::map<std::string, std::unique_ptr<TabulatedZone>>;

  std::string key = AsciiUpper(name);
  const std::scoped_lock lock(mutex);
  if (const auto found = zones.find(key); found != zones.end()) return found->second.get();
  const std::chrono::time_zone* zone = Locate(name);
  if (zone == nullptr) return nullptr;
  return zones.emplace(std::move(key), std::make_unique<TabulatedZone>(*zone)).first->second.get();
}

const TimeZone& TimeZone::Get(std::string_view name) {
  const TimeZone* zone = Find(name);
  if (zone == nullptr) throw Error(kUnknownTimeZone, "Unknown timezone: '" + std::string(name) + "'");
  return *zone;
}

}  // namespace firn
