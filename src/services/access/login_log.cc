#include "services/access/login_log.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/uuid.h"
#include "catalog/records.h"
#include "data/utf8.h"
#include "services/secrets.h"

namespace firn {
namespace {

// The first part of each record's key.
constexpr std::string_view kEventPrefix = "e";
constexpr std::string_view kSuccessPrefix = "s";
constexpr std::string_view kFailuresPrefix = "f";

constexpr uint32_t kFreeFailures = 5;
constexpr int64_t kLongestLockSeconds = 15 * 60;
constexpr size_t kLongestClientText = 100;
constexpr size_t kEventsInPage = 256;

std::string EventKey(int64_t time, uint64_t id) {
  return PackKey(kEventPrefix, static_cast<uint64_t>(time), id);
}

/// A digest, as the name comes from anybody and may be anything.
std::string FailuresKey(std::string_view login_name) {
  return PackKey(kFailuresPrefix, SecretDigest(AsciiUpper(login_name)));
}

LoginFailures Unforgiven(const std::optional<std::string>& stored, int64_t forgiven) {
  const LoginFailures failures = DecodeIfAny<LoginFailures>(stored).value_or(LoginFailures());
  return failures.last < forgiven ? LoginFailures() : failures;
}

}  // namespace

int64_t LoginFailures::LockedUntil() const {
  if (count < kFreeFailures) return 0;
  const int64_t seconds = int64_t{1} << std::min(count - kFreeFailures, 20U);
  return last + (std::min(seconds, kLongestLockSeconds) * kNanosPerSecond);
}

void LoginLog::Add(LoginEvent event) const {
  event.id = Uuid::Random().low >> 11;
  for (std::string* text : {&event.client_type, &event.client_version}) {
    *text = RepairUtf8(std::string_view(*text).substr(0, kLongestClientText));
  }
  std::vector<KeyValue> records{{EventKey(event.time, event.id), EncodeRecord(event)}};
  if (event.error_code == 0)
    records.push_back({PackKey(kSuccessPrefix, event.user), EncodeRecord(event.time)});
  records_.Put(records, Durability::kLazy);
}

std::vector<LoginEvent> LoginLog::List(int64_t start, int64_t end, size_t limit,
                                       FunctionRef<bool(const LoginEvent&)> wanted) const {
  std::vector<LoginEvent> events;
  KeyRange range{EventKey(start, 0), EventKey(end, UINT64_MAX)};
  while (start <= end) {
    const std::vector<KeyValue> page = records_.ScanRange(range, kEventsInPage, ScanOrder::kDescending);
    for (const KeyValue& record : page) {
      auto event = DecodeRecord<LoginEvent>(record.value);
      if (wanted(event)) events.push_back(std::move(event));
      if (events.size() == limit) return events;
    }
    if (page.size() < kEventsInPage) break;
    range.end = page.back().key;
  }
  return events;
}

int64_t LoginLog::LastSuccess(std::string_view user) const {
  return DecodeIfAny<int64_t>(records_.Get(PackKey(kSuccessPrefix, user))).value_or(0);
}

LoginFailures LoginLog::Failures(std::string_view login_name, int64_t forgiven) const {
  return Unforgiven(records_.Get(FailuresKey(login_name)), forgiven);
}

void LoginLog::AddFailure(std::string_view login_name, int64_t forgiven, int64_t now) const {
  records_.Update(FailuresKey(login_name), Durability::kLazy, [&](std::optional<std::string>& stored) {
    stored = EncodeRecord(LoginFailures{Unforgiven(stored, forgiven).count + 1, now});
  });
}

void LoginLog::ClearFailures(std::string_view login_name) const {
  records_.Delete(FailuresKey(login_name), Durability::kLazy);
}

void LoginLog::Expire(int64_t now) const {
  records_.DeleteRange({EventKey(0, 0), EventKey(now - kLoginHistoryNanos, 0)}, Durability::kLazy);
  for (const KeyValue& record : records_.Scan(kFailuresPrefix)) {
    if (DecodeRecord<LoginFailures>(record.value).last < now - kNanosPerDay) {
      records_.Delete(record.key, Durability::kLazy);
    }
  }
}

}  // namespace firn
