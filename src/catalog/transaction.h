#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/uuid.h"
#include "catalog/load_history.h"
#include "catalog/object.h"
#include "catalog/snapshot.h"
#include "catalog/table_version.h"

namespace firn {

/// What CREATE does when the name is taken.
enum class IfExists : uint8_t { kFail, kSkip, kReplace };

/// Names one commit of a driver's request, so that resending the request cannot repeat it.
struct RequestKey {
  Uuid request;
  uint32_t step = 0;  ///< Which statement of the request.
};

struct CommitResult {
  Point point;
  std::string reply;      ///< As given to the Commit that took effect.
  bool repeated = false;  ///< The request had committed before, and nothing was changed this time.
  FIRN_FIELDS(point, reply)
};

/// Where a clone goes, and how it differs from its source.
struct CloneTarget {
  ObjectId parent = kAccountObject;
  std::string name;
  ObjectId owner = 0;
  std::optional<Persistence> persistence;  ///< None: the source's.
  bool copy_grants = false;
};

/// Changes that become visible all at once, or never. For one thread at a time. Destroying it rolls back.
///
/// Each change is checked at once against the last Read and the changes since; one that throws leaves no
/// trace. Commit checks them all again, against the commits made meanwhile.
class Transaction {
 public:
  Transaction(CatalogParts& parts, SessionId session);
  ~Transaction();

  /// Random, and below 2^63.
  uint64_t id() const;
  /// The last commit before it began, and when that was.
  Point start() const;

  /// A statement's snapshot: every commit so far, and this transaction's changes so far. Throws if those no
  /// longer apply, as when a table that it wrote has been dropped; only rolling back is then left.
  SnapshotPtr Read();

  /// Takes `object`'s lock until the transaction ends; Read afterwards. Throws errors::kLockTimeout after
  /// `timeout_seconds`, or at once if this is the newest wait of a deadlock. The transaction stays usable.
  /// `on_wait` is called if it has to wait.
  void Lock(ObjectId object, Uuid statement, int64_t timeout_seconds, const Cancellation& cancellation,
            const std::function<void()>& on_wait = {});
  bool Holds(ObjectId object) const;

  /// Puts it in Catalog::Transactions until it ends. A second call does nothing.
  void Announce(std::string user, std::string name);

  /// Adds `object` under a new id, which it returns; none if skipped. A table starts empty.
  /// Throws errors::kObjectExists.
  std::optional<ObjectId> Create(Object object, IfExists if_exists = IfExists::kFail);
  /// Replaces a record by an edited copy of it; a new name or parent is a rename. Throws errors::kConflict if
  /// it has changed since the copy was made, and refuses columns that the table's rows do not fit.
  void Alter(Object object);
  /// Exchanges the names and parents of two objects of one kind.
  void Swap(ObjectId first, ObjectId second);
  /// Drops an object, with all that it contains.
  void Drop(ObjectId id);
  /// Drops every temporary object of the session.
  void DropTemporaryObjects();
  /// Restores the latest dropped object of that name, if its retention has not passed.
  ObjectId Undrop(ObjectId parent, ObjectKind kind, std::string_view name);
  /// Copies `source` and all that it contains, now or as of `at`, sharing committed files. Temporary objects
  /// and stages without a URL are left out of a container. Returns as Create does.
  std::optional<ObjectId> Clone(ObjectId source, std::optional<Point> at, const CloneTarget& target,
                                IfExists if_exists = IfExists::kFail);

  /// Adds files, which must be durable and new, and removes others, which must be in the table. Files may be
  /// removed without the table's lock, but the commit then yields to whoever holds it, with
  /// errors::kConflict.
  void ChangeFiles(ObjectId table, std::vector<FileMetadata> added, std::vector<FileId> removed = {},
                   ChangeCause cause = ChangeCause::kStatement);
  /// Removes the files that the table has in this transaction's view, and its load history.
  void Truncate(ObjectId table);

  /// The files of `table` that this transaction has added, sorted.
  std::vector<FileId> AddedFiles(ObjectId table) const;

  /// For each of `paths`, its last load into `table`, counting this transaction's own.
  std::vector<std::optional<LoadRecord>> FindLoads(ObjectId table, std::span<const std::string> paths);
  /// Unless `force`, the commit fails with errors::kConflict if another transaction has loaded one of these
  /// files, with the same checksum, since the last Read.
  void RecordLoads(ObjectId table, std::vector<LoadRecord> loads, bool force = false);

  /// Makes `statement` stand for this transaction's commit in AT(STATEMENT => ...).
  void AddStatement(Uuid statement);

  /// With RollBackTo, undoes a failed statement's changes. Locks stay.
  size_t Savepoint() const;
  void RollBackTo(size_t savepoint);

  /// Publishes the changes durably, frees the locks, and ends the transaction whether or not it throws.
  /// `reply` is kept under `request` for Catalog::FindRequest. With no changes it makes no new commit.
  CommitResult Commit(std::optional<RequestKey> request = std::nullopt, std::string reply = {});

 private:
  friend class Collector;
  struct State;

  /// Forgets a dropped object for good, unless it has changed since `dropped` was read.
  void Purge(const Object& dropped);

  std::unique_ptr<State> state_;
};

}  // namespace firn
