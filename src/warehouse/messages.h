#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/fields.h"
#include "base/uuid.h"
#include "plan/outcome.h"

/// The bodies of the requests in warehouse/channel.h, and of their replies. Views point into the bytes that
/// were read.
namespace firn {

/// An Error on its way to another process.
struct ErrorReport {
  int code = 0;
  std::string sql_state;
  bool compilation = false;
  std::string detail;
  FIRN_FIELDS(code, sql_state, compilation, detail)

  static ErrorReport Of(const Error& error);
  Error ToError() const;
};

/// The first member of every request but kPing.
struct QueryHeader {
  Uuid query;  ///< New for each attempt.
  FIRN_FIELDS(query)
};

struct PrepareRequest {
  Uuid query;
  uint32_t rank = 0;
  std::vector<std::string> addresses;  ///< By rank.
  std::string_view plan;
  FIRN_FIELDS(query, rank, addresses, plan)
};

/// The heartbeat. The first one to the first worker starts the query.
struct PollRequest {
  Uuid query;
  int64_t wait_nanos = 0;  ///< How long to wait for the query to end.
  FIRN_FIELDS(query, wait_nanos)
};

struct PollReply {
  bool is_done = false;
  std::optional<ErrorReport> failure;
  uint64_t rows_to_scan = 0;
  uint64_t rows_scanned = 0;
  FIRN_FIELDS(is_done, failure, rows_to_scan, rows_scanned)
};

/// Ends a worker's part, and stops whatever is still running: after a failure, or beneath a LIMIT that has
/// its rows. Repeated until the reply says that all has stopped.
struct FinishRequest {
  Uuid query;
  FIRN_FIELDS(query)
};

struct FinishReply {
  bool has_stopped = false;
  bool was_cut_short = false;  ///< A fragment was stopped, and is missing from `outcome`.
  Outcome outcome;
  std::vector<std::string> rows;  ///< Encoded batches, from the first worker.
  FIRN_FIELDS(has_stopped, was_cut_short, outcome, rows)
};

/// A receiver opens or closes a fragment.
struct DemandRequest {
  Uuid query;
  uint32_t fragment = 0;
  uint32_t receiver = 0;
  bool is_open = false;
  std::map<uint32_t, std::string> filter_keys;  ///< An encoded vector for each join filter.
  FIRN_FIELDS(query, fragment, receiver, is_open, filter_keys)
};

/// The reply is whether the receiver has room for more. Until it has, the sender repeats this without rows.
struct RowsRequest {
  Uuid query;
  uint32_t fragment = 0;
  bool is_last = false;
  std::vector<std::string_view> batches;
  FIRN_FIELDS(query, fragment, is_last, batches)
};

/// The reply is a PieceQueue::Loot.
struct StealRequest {
  Uuid query;
  uint32_t node = 0;
  uint32_t most = 0;
  int64_t nanos = 0;
  FIRN_FIELDS(query, node, most, nanos)
};

/// Tells the first worker that a fragment has failed elsewhere.
struct FailRequest {
  Uuid query;
  ErrorReport failure;
  FIRN_FIELDS(query, failure)
};

}  // namespace firn
