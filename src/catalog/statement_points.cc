#include "catalog/statement_points.h"

#include "base/clock.h"

namespace firn {

void StatementPoints::Write(KeyValueWriter& writer, Uuid statement, const StatementRecord& record) const {
  PutExpiring(writer, keys_, keys_.Of(KeySpace::kStatement, statement), EncodeRecord(record),
              record.point.time + (14 * kNanosPerDay));
}

void StatementPoints::Note(Uuid statement, Point point) {
  const std::lock_guard lock(mutex_);
  noted_[statement] = point;
}

void StatementPoints::Flush() {
  std::unique_lock lock(mutex_);
  const std::vector<std::pair<Uuid, Point>> noted(noted_.begin(), noted_.end());
  lock.unlock();
  if (noted.empty()) return;

  std::vector<std::string> keys;
  keys.reserve(noted.size());
  for (const auto& [statement, point] : noted) keys.push_back(keys_.Of(KeySpace::kStatement, statement));
  store_.Write(Durability::kLazy, [&](KeyValueWriter& writer) {
    const auto stored = writer.GetMany(keys);
    for (size_t i = 0; i < noted.size(); ++i) {
      if (!stored[i]) Write(writer, noted[i].first, {noted[i].second, false});
    }
  });
  lock.lock();
  for (const auto& [statement, point] : noted) noted_.erase(statement);
}

std::optional<StatementRecord> StatementPoints::Find(Uuid statement) {
  // Memory first, since Flush moves points from there to the store.
  std::optional<StatementRecord> noted;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = noted_.find(statement); found != noted_.end()) noted = {found->second, false};
  }
  const auto stored = DecodeIfAny<StatementRecord>(store_.Get(keys_.Of(KeySpace::kStatement, statement)));
  return stored ? stored : noted;
}

}  // namespace firn
