#pragma once

#include <cstdint>
#include <optional>

#include "catalog/record_store.h"
#include "services/sessions/session_registry.h"

namespace firn {

/// How statements ended, for those that leave no commit to say so and yet must not run twice: a client may
/// resend one to another server, and a server that was paused may find a stale copy waiting.
class RequestOutcomes {
 public:
  explicit RequestOutcomes(RecordStore records) : records_(std::move(records)) {}

  /// Waits for no flush. Does nothing for a request without an id, or one that already has an outcome.
  void Keep(uint64_t session_id, const RequestStep& step, const StatementOutcome& outcome, int64_t now) const;
  /// Throws if the statement failed.
  std::optional<StatementResult> Recall(uint64_t session_id, const RequestStep& step) const;

  void Forget(uint64_t session_id) const;
  void ForgetOlderThan(uint64_t session_id, int64_t time) const;

 private:
  RecordStore records_;
};

}  // namespace firn
