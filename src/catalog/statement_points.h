#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "catalog/records.h"

namespace firn {

/// Remembers for 14 days which point each statement stands for. Safe to call from any thread.
class StatementPoints {
 public:
  StatementPoints(Metastore& store, Keys keys) : store_(store), keys_(keys) {}

  void Write(KeyValueWriter& writer, Uuid statement, const StatementRecord& record) const;
  /// Keeps a snapshot's point in memory until Flush. It never replaces a commit's.
  void Note(Uuid statement, Point point);
  void Flush();
  std::optional<StatementRecord> Find(Uuid statement);

 private:
  Metastore& store_;
  const Keys keys_;
  std::mutex mutex_;
  std::unordered_map<Uuid, Point> noted_;
};

}  // namespace firn
