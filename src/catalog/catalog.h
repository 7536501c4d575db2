#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/uuid.h"
#include "catalog/deployment.h"
#include "catalog/load_history.h"
#include "catalog/record_store.h"
#include "catalog/snapshot.h"
#include "catalog/transaction.h"

namespace firn {

struct CatalogOptions {
  /// How long a silent server keeps its locks, and its claim on the files that it reads and writes.
  int64_t lease_nanos = 30 * kNanosPerSecond;
  /// Whether a thread calls Heartbeat. Tests turn it off to play a paused server.
  bool heartbeat_thread = true;
};

/// A lock that is held or waited for.
struct LockInfo {
  ObjectId object = 0;
  uint64_t transaction = 0;
  SessionId session = 0;
  Uuid statement;
  int64_t since = 0;
  bool waiting = false;
  FIRN_FIELDS(object, transaction, session, statement, since, waiting)
};

/// A transaction that is open. See Transaction::Announce.
struct TransactionInfo {
  uint64_t id = 0;
  SessionId session = 0;
  std::string user;
  std::string name;
  int64_t started = 0;
  FIRN_FIELDS(id, session, user, name, started)
};

/// One server's way into one account. Safe to call from any thread. It must outlive all that it hands out,
/// and `store` and `clock` must outlive it. On an exclusive store, an account may have only one at a time.
///
///     auto transaction = catalog.Begin(session);
///     SnapshotPtr snapshot = transaction->Read();
///     ObjectPtr table = snapshot->Find(schema, ObjectKind::kTable, "T");
///     transaction->ChangeFiles(table->id, std::move(written));
///     transaction->Commit();
class Catalog {
 public:
  /// A new account is at commit 0, and holds only kAccountObject.
  Catalog(Metastore& store, AccountId account, const Clock& clock, CatalogOptions options = {});
  ~Catalog();

  /// Every commit acknowledged so far, by any server.
  SnapshotPtr Read(SessionId session = 0);
  /// Writes nothing to the metastore. Begin before writing any file that the transaction is to add.
  std::unique_ptr<Transaction> Begin(SessionId session = 0);

  /// The commit that `request` has already made, if any. Kept for a week.
  std::optional<CommitResult> FindRequest(SessionId session, RequestKey request);
  /// Makes a statement that committed nothing stand for its snapshot's `point` in AT(STATEMENT => ...).
  /// Waits for no write: other servers learn of it at the next Heartbeat.
  void NoteStatement(Uuid statement, Point point);

  std::vector<LoadRecord> LoadHistory(ObjectId table);
  std::vector<LockInfo> Locks();
  /// Those of all servers that have been announced, the oldest first.
  std::vector<TransactionInfo> Transactions();
  /// `name` is a fixed word, such as "sessions".
  RecordStore Records(std::string_view name);

  /// Renews this server's lease, and publishes what it still reads and writes.
  void Heartbeat();

 private:
  friend class Collector;
  class Pulse;

  std::unique_ptr<CatalogParts> parts_;
  std::unique_ptr<Pulse> pulse_;
};

}  // namespace firn
