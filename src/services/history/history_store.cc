#include "services/history/history_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "base/serial.h"
#include "catalog/records.h"
#include "results/stored_chunk.h"

namespace firn {
namespace {

// The first character of each record's key, and what follows it.
constexpr char kEnded = 'e';    // End time, query id: a QueryRecord.
constexpr char kEndTime = 'i';  // Day, query id: its end time.
// These are in kResultRecords.
constexpr char kResult = 'r';   // End time, query id: a SavedResult.
constexpr char kReuse = 'u';    // Day, reuse key: a query id.
constexpr char kRunning = 'a';  // Query id: a QueryRecord.
constexpr char kCancel = 'c';   // Query id: the same.
constexpr char kHeld = 'h';     // A ResultKeyPrefix: when its objects were last needed.

constexpr std::string_view kObjectPrefix = "results/";
constexpr size_t kMaxRowBytesInRecord = size_t{16} << 10;
constexpr size_t kPageRecords = 256;
/// For whoever is reading a result as it expires, and for clocks that differ.
constexpr int64_t kGraceNanos = 3600 * kNanosPerSecond;

struct SavedResult {
  StatementType type = StatementType::kSelect;
  std::optional<DmlCounts> counts;
  std::vector<ChildResult> children;
  std::string first_rows;  ///< An encoded chunk; if empty, it is the object FirstRowsKey.
  std::vector<ResultChunk> chunks;
  std::string database;
  std::string schema;
  std::string warehouse;
  std::string role;
  ParameterTexts parameters;
  uint32_t bind_count = 0;
  bool array_bind_supported = false;
  FIRN_FIELDS(type, counts, children, first_rows, chunks, database, schema, warehouse, role, parameters,
              bind_count, array_bind_supported)
};

std::string Key(char kind, std::string_view name = "") { return fmt::format("{}{}", kind, name); }
std::string Key(char kind, int64_t time, std::string_view name = "") {
  return fmt::format("{}{:016x}{}", kind, std::max<int64_t>(time, 0), name);
}
int64_t DayOf(int64_t time) { return time - (time % kNanosPerDay); }

std::string PrefixOf(const QueryRecord& record) {
  return ResultKeyPrefix(record.id, record.origin.start_time);
}
std::string FirstRowsKey(const QueryRecord& record) { return PrefixOf(record) + "first"; }
std::string_view PrefixOf(std::string_view object) { return object.substr(0, object.rfind('_') + 1); }

std::optional<std::string> GetRecent(const RecordStore& records, char kind, std::string_view name,
                                     int64_t now, int64_t age) {
  for (int64_t day = DayOf(now + kGraceNanos); day >= DayOf(now - age); day -= kNanosPerDay) {
    if (auto value = records.Get(Key(kind, day, name))) return value;
  }
  return std::nullopt;
}

void DropBefore(const RecordStore& records, char kind, int64_t time) {
  const KeyRange range{Key(kind), Key(kind, time)};
  if (!records.ScanRange(range, 1, ScanOrder::kAscending).empty())
    records.DeleteRange(range, Durability::kLazy);
}

int64_t StartTimeOf(std::string_view prefix) {
  int64_t time = 0;
  std::from_chars(prefix.data() + kObjectPrefix.size(), prefix.data() + prefix.size(), time);
  return time;
}

}  // namespace

std::string ResultKeyPrefix(Uuid query, int64_t start_time) {
  return fmt::format("{}{}_{}_", kObjectPrefix, start_time, query.ToString());
}

void HistoryStore::AddRunning(const QueryRecord& record, Writes& writes) {
  writes.results.push_back({Key(kRunning, record.id.ToString()), EncodeRecord(record)});
  writes.results.push_back({Key(kHeld, PrefixOf(record)), Serialize(record.time)});
}

void HistoryStore::AddEnded(const QueryRecord& record, const StatementResult* result, Writes& writes) const {
  const std::string id = record.id.ToString();
  writes.history.push_back({Key(kEnded, record.time, id), EncodeRecord(record)});
  writes.history.push_back({Key(kEndTime, DayOf(record.time), id), Serialize(record.time)});
  if (result == nullptr) return;

  const SessionState& session = result->session;
  const std::string first_key = FirstRowsKey(record);
  SavedResult saved{result->type,       result->counts,
                    result->children,   EncodeChunk(result->rows, first_key),
                    result->chunks,     session.database,
                    session.schema,     session.warehouse,
                    session.role,       session.parameters.overrides(),
                    result->bind_count, result->array_bind_supported};
  std::set<std::string_view> needed;
  for (const ResultChunk& chunk : saved.chunks) needed.insert(PrefixOf(chunk.key));
  if (saved.first_rows.size() > kMaxRowBytesInRecord) {
    objects_.Put(first_key, std::exchange(saved.first_rows, {}));
    needed.insert(PrefixOf(first_key));
  }
  for (const std::string_view prefix : needed)
    writes.results.push_back({Key(kHeld, prefix), Serialize(record.time)});
  writes.results.push_back({Key(kResult, record.time, id), EncodeRecord(saved)});
}

void HistoryStore::AddReuse(const std::string& key, const QueryRecord& record, Writes& writes) {
  writes.results.push_back({Key(kReuse, DayOf(record.time), key), Serialize(record.id)});
}

void HistoryStore::Write(const Writes& writes) const {
  // Results go first, so that whoever finds a statement's end finds its result too.
  if (!writes.results.empty()) results_.Put(writes.results, Durability::kLazy);
  if (!writes.history.empty()) history_.Put(writes.history, Durability::kLazy);
}

void HistoryStore::ForgetRunning(Uuid id) const {
  results_.Delete(Key(kRunning, id.ToString()), Durability::kLazy);
}

std::optional<QueryRecord> HistoryStore::Find(Uuid id, int64_t now) const {
  const std::string name = id.ToString();
  // In this order, because its end is written before it is forgotten as running.
  std::optional<std::string> record = results_.Get(Key(kRunning, name));
  if (const auto time = GetRecent(history_, kEndTime, name, now, kHistoryNanos)) {
    record = history_.Get(Key(kEnded, Deserialize<int64_t>(*time), name));
  }
  return record.transform(DecodeRecord<QueryRecord>);
}

std::optional<StatementResult> HistoryStore::ResultOf(const QueryRecord& record) const {
  const std::optional<std::string> bytes = results_.Get(Key(kResult, record.time, record.id.ToString()));
  if (!bytes) return std::nullopt;
  auto saved = DecodeRecord<SavedResult>(*bytes);
  const std::string first_key = FirstRowsKey(record);
  if (saved.first_rows.empty()) saved.first_rows = objects_.ReadAll(first_key);
  StatementResult result{.type = saved.type,
                         .rows = DecodeChunk(std::move(saved.first_rows), first_key),
                         .chunks = std::move(saved.chunks),
                         .counts = saved.counts,
                         .children = std::move(saved.children),
                         .bind_count = saved.bind_count,
                         .array_bind_supported = saved.array_bind_supported,
                         .session = {saved.database, saved.schema, saved.warehouse, saved.role}};
  result.session.parameters.SetFromClient(saved.parameters);
  return result;
}

std::optional<Uuid> HistoryStore::FindForReuse(const std::string& key, int64_t now) const {
  return GetRecent(results_, kReuse, key, now, kResultNanos).transform(Deserialize<Uuid>);
}

std::vector<QueryRecord> HistoryStore::Running() const {
  std::vector<QueryRecord> running;
  for (const KeyValue& entry : results_.Scan(Key(kRunning))) {
    running.push_back(DecodeRecord<QueryRecord>(entry.value));
  }
  return running;
}

void HistoryStore::ForEachEnded(int64_t from, int64_t until, FunctionRef<bool(QueryRecord)> visit) const {
  KeyRange range{Key(kEnded, from), Key(kEnded, until, "~")};
  while (range.begin < range.end) {
    const std::vector<KeyValue> page = history_.ScanRange(range, kPageRecords, ScanOrder::kDescending);
    for (const KeyValue& entry : page) {
      if (!visit(DecodeRecord<QueryRecord>(entry.value))) return;
    }
    if (page.size() < kPageRecords) return;
    range.end = page.back().key;
  }
}

void HistoryStore::AskToCancel(Uuid id) const {
  Write({.results = {{Key(kCancel, id.ToString()), Serialize(id)}}});
}

std::vector<Uuid> HistoryStore::AskedToCancel() const {
  std::vector<Uuid> ids;
  for (const KeyValue& entry : results_.Scan(Key(kCancel))) ids.push_back(Deserialize<Uuid>(entry.value));
  return ids;
}

void HistoryStore::Expire(int64_t now) const {
  DropBefore(results_, kReuse, DayOf(now - kResultNanos));
  DropBefore(results_, kResult, now - kResultNanos - kGraceNanos);
  DropBefore(history_, kEndTime, DayOf(now - kHistoryNanos));
  DropBefore(history_, kEnded, now - kHistoryNanos);
  for (const Uuid id : AskedToCancel()) {
    if (!results_.Get(Key(kRunning, id.ToString())))
      results_.Delete(Key(kCancel, id.ToString()), Durability::kLazy);
  }
  ExpireObjects(now);
}

void HistoryStore::ExpireObjects(int64_t now) const {
  const int64_t oldest = now - kResultNanos - kGraceNanos;
  const std::vector<ObjectInfo> objects = objects_.List(kObjectPrefix);
  std::map<std::string, int64_t, std::less<>> last_needed;
  for (const KeyValue& entry : results_.Scan(Key(kHeld))) {
    last_needed[entry.key.substr(1)] = Deserialize<int64_t>(entry.value);
  }
  for (const ObjectInfo& object : objects) {
    const std::string_view prefix = PrefixOf(object.key);
    if (prefix.empty()) continue;
    const auto held = last_needed.find(prefix);
    if ((held == last_needed.end() ? StartTimeOf(prefix) : held->second) < oldest)
      objects_.Delete(object.key);
  }
  for (const auto& [prefix, time] : last_needed) {
    if (time < oldest) results_.Delete(Key(kHeld, prefix), Durability::kLazy);
  }
}

}  // namespace firn
