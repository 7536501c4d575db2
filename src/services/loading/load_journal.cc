#include "services/loading/load_journal.h"

#include <algorithm>

#include "catalog/keys.h"
#include "catalog/records.h"
#include "services/account.h"

namespace firn {
namespace {

constexpr int64_t kJournalNanos = 14 * kNanosPerDay;

RecordStore Journal(Account& account) { return account.catalog().Records("loads"); }

uint64_t OldestKept(const Account& account) {
  return std::max<int64_t>(0, account.clock().Now() - kJournalNanos);
}

}  // namespace

void AddToJournal(Account& account, LoadJob job) {
  job.time = account.clock().Now();
  const KeyValue record{PackKey(static_cast<uint64_t>(job.time), job.query), EncodeRecord(job)};
  const RecordStore journal = Journal(account);
  journal.Put({&record, 1}, Durability::kLazy);
  journal.DeleteRange({PackKey(uint64_t{0}), PackKey(OldestKept(account))}, Durability::kLazy);
}

std::vector<LoadJob> ReadJournal(Account& account, ObjectId table, int64_t from, int64_t to) {
  const uint64_t first = std::max<uint64_t>(from, OldestKept(account));
  const uint64_t end = std::max(first, static_cast<uint64_t>(to) + 1);
  std::vector<LoadJob> jobs;
  for (const KeyValue& record :
       Journal(account).ScanRange({PackKey(first), PackKey(end)}, SIZE_MAX, ScanOrder::kDescending)) {
    auto job = DecodeRecord<LoadJob>(record.value);
    if (table == 0 || job.table == table) jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace firn
