#include "services/history/query_history.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/thread.h"
#include "services/account.h"
#include "services/history/history_store.h"
#include "services/history/metrics.h"

namespace firn {
namespace {

constexpr std::chrono::milliseconds kWritePeriod(250);
constexpr int64_t kLongestWriteNanos = 2 * kNanosPerSecond;
constexpr int kLookAgainMicros = 25'000;
/// A running statement's record is written again this often, and is given up for lost after the longer time.
constexpr int64_t kRefreshNanos = 5 * kNanosPerSecond;
constexpr int64_t kLostNanos = 60 * kNanosPerSecond;
constexpr size_t kMostUnwritten = 100'000;
constexpr size_t kMostUnwrittenBytes = size_t{1} << 30;
constexpr size_t kMostRecordsInAWrite = 1000;
constexpr ErrorKind kServerStopped{603, "XX000"};

size_t HeldBytes(const Query& query) {
  size_t bytes = query.origin().text.size();
  if (query.state() != QueryState::kSucceeded) return bytes;
  for (const Batch& batch : query.result().rows.batches) bytes += batch.ByteSize();
  return bytes;
}

}  // namespace

class QueryHistory::State {
 public:
  State(Account& account, bool shared)
      : queries_(account.queries()),
        clock_(account.clock()),
        store_(account.catalog(), account.store()),
        shared_(shared),
        thread_([this] { Loop(); }) {}

  ~State() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    stop_.notify_all();
  }

  const QueryMetrics& metrics() const { return metrics_; }

  void Add(std::shared_ptr<Query> query) {
    metrics_.Count(*query);
    const std::scoped_lock lock(mutex_);
    if (unwritten_.size() < kMostUnwritten && unwritten_bytes_ < kMostUnwrittenBytes) {
      unwritten_bytes_ += HeldBytes(*query);
      unwritten_.emplace(query->id(), std::move(query));
    } else {
      metrics_.CountUnrecorded();
    }
  }

  std::shared_ptr<Query> Find(Uuid id) {
    std::shared_ptr<Query> query = FindHere(id);
    if (query == nullptr) query = Restore(AwaitStored(id));
    return query != nullptr && !HasExpired(query->state(), query->end_time()) ? query : nullptr;
  }

  std::optional<QueryRecord> FindRecord(Uuid id) {
    const std::shared_ptr<Query> query = FindHere(id);
    std::optional<QueryRecord> record = query ? QueryRecord::Of(*query, Now()) : AwaitStored(id);
    return record && record->time >= Now() - kHistoryNanos ? std::move(record) : std::nullopt;
  }

  /// Some have ended since, or were lost with their server.
  std::vector<QueryRecord> LastSeenRunning() {
    std::vector<QueryRecord> records;
    for (QueryRecord& record : store_.Running()) {
      if (FindHere(record.id) == nullptr) records.push_back(Judged(std::move(record)));
    }
    for (const auto& query : queries_.Running()) records.push_back(QueryRecord::Of(*query, Now()));
    return records;
  }

  std::vector<QueryRecord> List(int64_t from, std::optional<int64_t> until, size_t limit,
                                FunctionRef<bool(const QueryRecord&)> keep) {
    from = std::max(from, Now() - kHistoryNanos);
    const auto end_of = [](const QueryRecord& record) {
      return record.state == QueryState::kRunning ? INT64_MAX : record.time;
    };
    // A statement moves through these places in the order that they are read in, so none is missed.
    std::map<Uuid, QueryRecord> found;
    const auto consider = [&](QueryRecord record) {
      const bool wanted =
          end_of(record) >= from && end_of(record) <= until.value_or(INT64_MAX) && keep(record);
      if (wanted) found.insert_or_assign(record.id, std::move(record));
      return wanted;
    };
    for (QueryRecord& record : LastSeenRunning()) consider(std::move(record));
    for (const auto& query : Unwritten()) consider(QueryRecord::Of(*query, Now()));
    size_t stored = 0;
    store_.ForEachEnded(from, until.value_or(INT64_MAX), [&](QueryRecord record) {
      stored += consider(std::move(record)) ? 1 : 0;
      return stored < limit;
    });

    std::vector<QueryRecord> records;
    records.reserve(found.size());
    for (auto& [id, record] : found) records.push_back(std::move(record));
    std::ranges::sort(records, std::greater(), [&](const QueryRecord& record) {
      return std::pair(end_of(record), record.origin.start_time);
    });
    records.resize(std::min(limit, records.size()));
    return records;
  }

  void OfferForReuse(const std::string& key, Uuid query) {
    const std::scoped_lock lock(mutex_);
    if (offers_.size() < kMostUnwritten) offers_[key] = query;
  }

  std::shared_ptr<Query> FindForReuse(const std::string& key) {
    std::optional<Uuid> id;
    if (const std::scoped_lock lock(mutex_); offers_.contains(key)) id = offers_[key];
    if (!id) id = store_.FindForReuse(key, Now());
    if (!id) return nullptr;
    std::shared_ptr<Query> query = FindHere(*id);
    if (query == nullptr) query = Restore(store_.Find(*id, Now()));
    const bool usable = query != nullptr && query->state() == QueryState::kSucceeded &&
                        !HasExpired(QueryState::kSucceeded, query->end_time());
    return usable ? query : nullptr;
  }

  void Expire() {
    // What is still unwritten may be what holds an old result's objects.
    WriteBatch();
    for (QueryRecord& running : store_.Running()) {
      const Uuid id = running.id;
      if (FindHere(id) != nullptr || Judged(std::move(running)).state == QueryState::kRunning) continue;
      if (const std::optional<QueryRecord> latest = store_.Find(id, Now())) {
        HistoryStore::Writes writes;
        store_.AddEnded(Judged(*latest), nullptr, writes);
        store_.Write(writes);
      }
      store_.ForgetRunning(id);
    }
    store_.Expire(Now());
  }

 private:
  int64_t Now() const { return clock_.Now(); }
  bool HasExpired(QueryState state, int64_t end_time) const {
    return state != QueryState::kRunning && Now() - end_time >= kResultNanos;
  }

  QueryRegistry::Queries Unwritten() {
    QueryRegistry::Queries queries;
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, query] : unwritten_) queries.push_back(query);
    return queries;
  }

  std::shared_ptr<Query> FindHere(Uuid id) {
    if (auto query = queries_.Find(id)) return query;
    const std::scoped_lock lock(mutex_);
    const auto found = unwritten_.find(id);
    return found == unwritten_.end() ? nullptr : found->second;
  }

  /// `record`, or its failure if it says that it is running where nothing runs any more.
  QueryRecord Judged(QueryRecord record) const {
    if (record.state != QueryState::kRunning || (shared_ && Now() - record.time < kLostNanos)) return record;
    record.state = QueryState::kFailed;
    record.error = ErrorReport::Of(
        {kServerStopped, "The statement's server stopped before recording its end. It may have committed."});
    return record;
  }

  std::optional<QueryRecord> AwaitStored(Uuid id) const {
    for (const int64_t deadline = MonotonicNanos() + kLongestWriteNanos;; usleep(kLookAgainMicros)) {
      if (auto record = store_.Find(id, Now())) return Judged(std::move(*record));
      if (!shared_ || MonotonicNanos() > deadline) return std::nullopt;
    }
  }

  std::shared_ptr<Query> Restore(const std::optional<QueryRecord>& record) const {
    if (!record || HasExpired(record->state, record->time)) return nullptr;
    auto query = std::make_shared<Query>(record->origin, record->id);
    query->Note([&](QueryFacts& facts) { facts.owners_rights = record->facts.owners_rights; });
    if (record->state == QueryState::kRunning) {
      query->control().blocked = record->blocked;
      query->warehouse_use().wait = record->wait;
      query->RunsElsewhere([this, id = record->id] { store_.AskToCancel(id); });
    } else if (record->error) {
      query->Fail(record->error->ToError(), record->time);
    } else if (std::optional<StatementResult> result = store_.ResultOf(*record)) {
      query->Succeed(std::move(*result), record->time);
    } else {
      return nullptr;
    }
    return query;
  }

  void Loop() {
    for (bool failing = false, last = false; !last;) {
      {
        std::unique_lock lock(mutex_);
        last = stop_.wait_for(lock, kWritePeriod, [&] { return stopping_; });
      }
      try {
        WriteBatch();
        if (shared_) ObeyCancels();
        failing = false;
      } catch (...) {
        if (std::exchange(failing, true)) continue;
        Log(LogLevel::kWarning,
            fmt::format("Query history cannot be written yet: {}", CurrentError().what()));
      }
    }
  }

  void WriteBatch() {
    const std::scoped_lock writing(writing_);
    const QueryRegistry::Queries ended = Unwritten();
    for (size_t first = 0; first < ended.size(); first += kMostRecordsInAWrite) {
      WriteEnded(std::span(ended).subspan(first, std::min(kMostRecordsInAWrite, ended.size() - first)));
    }
    WriteRunning();
  }

  void WriteEnded(std::span<const std::shared_ptr<Query>> ended) {
    std::map<Uuid, std::string> offered;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& [key, id] : offers_) offered[id] = key;
    }
    HistoryStore::Writes writes;
    for (const auto& query : ended) {
      const QueryRecord record = QueryRecord::Of(*query, Now());
      const bool has_result =
          record.state == QueryState::kSucceeded && !query->result().transfer && !query->result().is_secret;
      store_.AddEnded(record, has_result ? &query->result() : nullptr, writes);
      if (has_result && offered.contains(record.id))
        HistoryStore::AddReuse(offered[record.id], record, writes);
    }
    store_.Write(writes);
    std::set<Uuid> written;
    for (const auto& query : ended) {
      written.insert(query->id());
      if (announced_.contains(query->id())) store_.ForgetRunning(query->id());
      announced_.erase(query->id());
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& query : ended) unwritten_bytes_ -= unwritten_.erase(query->id()) * HeldBytes(*query);
    std::erase_if(offers_, [&](const auto& offer) { return written.contains(offer.second); });
  }

  void WriteRunning() {
    HistoryStore::Writes writes;
    for (const auto& query : queries_.Running()) {
      if (query->state() != QueryState::kRunning) continue;
      const auto [entry, is_new] = announced_.try_emplace(query->id());
      Announcement& last = entry->second;
      const bool unchanged = last.blocked == query->blocked() && last.wait == query->warehouse_use().wait;
      if (!is_new && Now() - last.time < kRefreshNanos && unchanged) continue;
      const QueryRecord record = QueryRecord::Of(*query, Now());
      last = {record.time, record.blocked, record.wait};
      if (record.state == QueryState::kRunning) HistoryStore::AddRunning(record, writes);
    }
    store_.Write(writes);
  }

  void ObeyCancels() {
    if (queries_.Running().empty()) return;
    for (const Uuid id : store_.AskedToCancel()) {
      const std::shared_ptr<Query> query = queries_.Find(id);
      if (query != nullptr && query->state() == QueryState::kRunning) query->Cancel();
    }
  }

  struct Announcement {
    int64_t time = 0;
    bool blocked = false;
    WarehouseUse::Wait wait = WarehouseUse::Wait::kNone;
  };

  QueryRegistry& queries_;
  const Clock& clock_;
  const HistoryStore store_;
  const bool shared_;
  QueryMetrics metrics_;

  std::mutex writing_;
  std::map<Uuid, Announcement> announced_;  // Those that are stored as running.

  std::mutex mutex_;  // Guards the next four.
  std::map<Uuid, std::shared_ptr<Query>> unwritten_;
  size_t unwritten_bytes_ = 0;
  std::map<std::string, Uuid> offers_;
  bool stopping_ = false;
  std::condition_variable stop_;
  Thread thread_;  // Last, so that it ends before the rest does.
};

QueryHistory::QueryHistory(Account& account, bool shared)
    : state_(std::make_unique<State>(account, shared)) {}
QueryHistory::~QueryHistory() = default;

void QueryHistory::Add(std::shared_ptr<Query> query) { state_->Add(std::move(query)); }
std::shared_ptr<Query> QueryHistory::Find(Uuid id) { return state_->Find(id); }
std::optional<QueryRecord> QueryHistory::FindRecord(Uuid id) { return state_->FindRecord(id); }

std::vector<QueryRecord> QueryHistory::List(int64_t from, std::optional<int64_t> until, size_t limit,
                                            FunctionRef<bool(const QueryRecord&)> keep) {
  return state_->List(from, until, limit, keep);
}

std::vector<QueryRecord> QueryHistory::Running() {
  std::vector<QueryRecord> records = state_->LastSeenRunning();
  std::erase_if(records, [](const QueryRecord& record) { return record.state != QueryState::kRunning; });
  return records;
}

void QueryHistory::OfferForReuse(const std::string& key, Uuid query) { state_->OfferForReuse(key, query); }
std::shared_ptr<Query> QueryHistory::FindForReuse(const std::string& key) {
  return state_->FindForReuse(key);
}
void QueryHistory::Expire() { state_->Expire(); }
const QueryMetrics& QueryHistory::metrics() const { return state_->metrics(); }

}  // namespace firn
