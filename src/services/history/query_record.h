#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "services/query.h"
#include "warehouse/messages.h"

namespace firn {

/// What the history keeps of a statement. Stored: add fields only at the end.
struct QueryRecord {
  Uuid id;
  Query::Origin origin;
  QueryFacts facts;
  QueryState state = QueryState::kRunning;
  /// When it ended or, while it runs, when it was last seen.
  int64_t time = 0;
  bool blocked = false;
  std::optional<ErrorReport> error;
  uint64_t rows_produced = 0;
  uint64_t rows_inserted = 0;
  WarehouseUse::Wait wait = WarehouseUse::Wait::kNone;
  FIRN_FIELDS(id, origin, facts, state, time, blocked, error, rows_produced, rows_inserted, wait)

  /// Its text is cut to 100,000 characters, and has no passwords or keys.
  static QueryRecord Of(const Query& query, int64_t now);
};

}  // namespace firn
