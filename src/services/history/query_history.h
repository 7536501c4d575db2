#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/uuid.h"
#include "services/query.h"

namespace firn {

class Account;
class QueryMetrics;
struct QueryRecord;

/// An account's statements and their results, as all its servers see them. What ends here is known here at
/// once, and is written behind the client's back within a second. Safe to call from any thread.
class QueryHistory {
 public:
  /// `shared` says whether other servers may use the metastore. `account` must outlive this.
  QueryHistory(Account& account, bool shared);
  /// Writes what is left.
  ~QueryHistory();

  /// Requires: `query` has ended, and is not yet retired from the account's QueryRegistry.
  void Add(std::shared_ptr<Query> query);

  /// A statement of any server, with its result if it has one. Null if it is unknown, or ended over a day
  /// ago. Where servers are shared, an unknown id is waited for, as long as another could take to write it.
  std::shared_ptr<Query> Find(Uuid id);
  /// Likewise its record, which is kept for a week.
  std::optional<QueryRecord> FindRecord(Uuid id);
  /// The last `limit` records that `keep` accepts, latest first, of those that ended from `from` to `until`.
  /// Without `until`, those that are running come first.
  std::vector<QueryRecord> List(int64_t from, std::optional<int64_t> until, size_t limit,
                                FunctionRef<bool(const QueryRecord&)> keep);

  /// Those that are running, on any server.
  std::vector<QueryRecord> Running();

  /// Lets the result of `query`, once it has succeeded, answer statements that have the same `key`.
  void OfferForReuse(const std::string& key, Uuid query);
  /// A query that succeeded within a day and was offered under `key`, else null.
  std::shared_ptr<Query> FindForReuse(const std::string& key);

  /// Deletes the results and records whose time is up. For upkeep.
  void Expire();

  const QueryMetrics& metrics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace firn
