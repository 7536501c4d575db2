#include <sched.h>

#include "base/thread.h"
#include "catalog/catalog_fixture.h"
#include "catalog/keys.h"

namespace firn {
namespace {

class SafetyTest : public CatalogFixture {
 protected:
  void Lock(Transaction& transaction, ObjectId table, int64_t seconds = 0) {
    transaction.Lock(table, Uuid::Random(), seconds, running_);
  }

  void AwaitWaiter() {
    while (catalog_->Locks().empty() || !catalog_->Locks().back().waiting) sched_yield();
  }

  size_t MarkOrphan(uint64_t number, int64_t written) {
    const StoredFile file{IdOf(number), written};
    return Collector(*catalog_, 0).MarkOrphans({&file, 1});
  }
};

testing::AssertionResult CommitFails(Transaction& transaction, ErrorKind kind, std::string_view text) {
  return Throws(kind, text, [&] { transaction.Commit(); });
}

TEST_P(SafetyTest, ServersCommitInOneOrderWithRisingTimes) {
  const auto other = StartServer();
  const auto insert = [&](Catalog& server, uint64_t first) {
    for (uint64_t number = first; number < first + 25; ++number) {
      const auto transaction = server.Begin();
      Stage(*transaction, table_, {number});
      transaction->Commit();
      clock_.Advance(-kNanosPerSecond);
    }
  };
  Thread thread([&] { insert(*other, 100); });
  insert(*catalog_, 200);
  thread.Join();
  EXPECT_EQ(Files(table_).size(), 50);
  const std::vector<TableChange> changes = other->Read()->Changes(table_, 1, 51);
  ASSERT_EQ(changes.size(), 50);
  for (size_t i = 1; i < changes.size(); ++i) EXPECT_GT(changes[i].point.time, changes[i - 1].point.time);
}

TEST_P(SafetyTest, ACommitIsSyncedOrLeavesNothing) {
  auto transaction = catalog_->Begin();
  Lock(*transaction, table_);
  transaction->Create(Table("U"));
  Stage(*transaction, table_, {1});
  shared_->full = true;
  EXPECT_TRUE(CommitFails(*transaction, errors::kIo, "full"));
  shared_->full = false;
  EXPECT_EQ(catalog_->Read()->point().commit, 1);
  catalog_->Heartbeat();
  EXPECT_TRUE(catalog_->Locks().empty());
  Change(table_, {2});
  EXPECT_EQ(shared_->last_durability, Durability::kSynced);
  EXPECT_EQ(Files(table_), Numbers{2});
}

TEST_P(SafetyTest, ACommitRechecksNamesAndObjects) {
  const auto create = catalog_->Begin();
  const auto skip = catalog_->Begin();
  const auto alter = catalog_->Begin();
  const auto insert = catalog_->Begin();
  create->Create(Table("U"));
  Stage(*skip, *skip->Create(Table("U"), IfExists::kSkip), {1});
  alter->Alter(*alter->Read()->Find(table_));
  Stage(*insert, table_, {2});

  const ObjectId winner = Create(Table("U"));
  Alter(table_, [](Object& table) { table.comment = "first"; });
  EXPECT_TRUE(CommitFails(*create, errors::kObjectExists, "'U'"));
  EXPECT_TRUE(CommitFails(*alter, errors::kConflict, "altered"));
  skip->Commit();
  EXPECT_EQ(catalog_->Read()->Find(schema_, ObjectKind::kTable, "U")->id, winner);
  EXPECT_TRUE(Files(winner).empty());
  Drop(database_);
  EXPECT_TRUE(CommitFails(*insert, errors::kUnknownObject, "'T'"));
}

TEST_P(SafetyTest, RowsAndColumnsFitWhicheverCommitsFirst) {
  const auto narrow = [](Object& table) { table.table.columns[0].type = Type::Number(2); };
  const auto require = [](Object& table) { table.table.columns[0].not_null = true; };
  FileMetadata null_row = File(1);
  null_row.fields[0].range = {{}, {}, 1, 1};
  const auto wide = catalog_->Begin();
  const auto null = catalog_->Begin();
  Stage(*wide, table_, {100});
  null->ChangeFiles(table_, {null_row});
  Alter(table_, narrow);
  Alter(table_, require);
  EXPECT_TRUE(CommitFails(*wide, errors::kNumberRange, "NUMBER(2,0)"));
  EXPECT_TRUE(CommitFails(*null, errors::kNullNotAllowed, "A"));

  const ObjectId other = Create(Table("U"));
  Commit([&](Transaction& transaction) { transaction.ChangeFiles(other, {null_row, File(100)}); });
  EXPECT_TRUE(Throws({2108, ""}, "existing values", [&] { Alter(other, narrow); }));
  EXPECT_TRUE(Throws(errors::kNullNotAllowed, "'A'", [&] { Alter(other, require); }));
  EXPECT_TRUE(Throws({2108, ""}, "NUMBER(38,2)",
                     [&] { Alter(other, [](Object& table) { table.table.columns[0].type.scale = 2; }); }));
}

TEST_P(SafetyTest, ARemovedFileMustBeLiveAndAnAddedOneNew) {
  Change(table_, {1, 2});
  const auto compaction = catalog_->Begin();
  Stage(*compaction, table_, {3}, {1, 2});
  Change(table_, {4}, {2});
  EXPECT_TRUE(CommitFails(*compaction, errors::kConflict, "rewritten"));
  EXPECT_TRUE(Throws(errors::kConflict, "committed before", [&] { Change(table_, {1}); }));
  EXPECT_EQ(Files(table_), (Numbers{1, 4}));
}

TEST_P(SafetyTest, AnUnlockedRewriteYieldsToTheLocksHolder) {
  Change(table_, {1});
  const auto update = catalog_->Begin();
  Lock(*update, table_);
  EXPECT_TRUE(Throws(errors::kConflict, "locked", [&] { Change(table_, {2}, {1}); }));
  Change(table_, {3});
  Stage(*update, table_, {4}, {1});
  update->Commit();
  EXPECT_EQ(Files(table_), (Numbers{3, 4}));
  EXPECT_TRUE(catalog_->Locks().empty());
}

TEST_P(SafetyTest, AResentRequestIsAppliedOnce) {
  const RequestKey request{Uuid::Random()};
  const auto other = StartServer();
  const auto first = catalog_->Begin(1);
  const auto resent = other->Begin(1);
  Stage(*first, table_, {1});
  Stage(*resent, table_, {2});
  EXPECT_FALSE(first->Commit(request, "one row").repeated);
  const CommitResult result = resent->Commit(request, "again");
  EXPECT_TRUE(result.repeated);
  EXPECT_EQ(result.reply, "one row");
  EXPECT_EQ(Files(table_), Numbers{1});
  EXPECT_TRUE(other->FindRequest(1, request));
  EXPECT_FALSE(other->FindRequest(2, request));
  clock_.Advance(8 * kNanosPerDay);
  Collect();
  EXPECT_FALSE(other->FindRequest(1, request));
}

TEST_P(SafetyTest, AFileIsLoadedOnce) {
  const std::vector<std::string> paths = {"a.csv"};
  const auto first = catalog_->Begin();
  const auto second = catalog_->Begin();
  first->RecordLoads(table_, {{"a.csv", "sum"}});
  EXPECT_TRUE(first->FindLoads(table_, paths)[0]);
  EXPECT_FALSE(second->FindLoads(table_, paths)[0]);
  second->RecordLoads(table_, {{"a.csv", "sum"}});
  first->Commit();
  EXPECT_TRUE(CommitFails(*second, errors::kConflict, "a.csv"));
  EXPECT_EQ(catalog_->LoadHistory(table_).size(), 1);
  Commit([&](Transaction& transaction) {
    transaction.Truncate(table_);
    EXPECT_FALSE(transaction.FindLoads(table_, paths)[0]);
  });
  EXPECT_TRUE(catalog_->LoadHistory(table_).empty());
}

TEST_P(SafetyTest, AWaiterTimesOutOrIsCanceled) {
  const auto other = StartServer();
  const auto holder = catalog_->Begin();
  const auto waiter = other->Begin();
  Lock(*holder, table_);
  EXPECT_TRUE(Throws(errors::kLockTimeout, "'T'", [&] { Lock(*waiter, table_); }));
  Thread thread(
      [&] { EXPECT_TRUE(Throws(errors::kLockTimeout, "10 seconds", [&] { Lock(*waiter, table_, 10); })); });
  AwaitWaiter();
  clock_.Advance(10 * kNanosPerSecond);
  thread.Join();
  running_.Cancel();
  EXPECT_TRUE(Throws(errors::kCanceled, "", [&] { Lock(*waiter, table_, 3600); }));
  EXPECT_EQ(catalog_->Locks().size(), 1);
}

TEST_P(SafetyTest, ADeadlockFailsTheNewestWait) {
  const ObjectId second = Create(Table("U"));
  const auto other = StartServer();
  const auto older = catalog_->Begin();
  auto newer = other->Begin();
  Lock(*older, table_);
  Lock(*newer, second);
  Thread thread([&] { EXPECT_NO_THROW(Lock(*older, second, 3600)); });
  AwaitWaiter();
  EXPECT_TRUE(Throws(errors::kLockTimeout, "deadlock", [&] { Lock(*newer, table_, 3600); }));
  Stage(*newer, second, {1});
  newer->Commit();
  thread.Join();
  EXPECT_EQ(NumbersOf(older->Read()->Version(second)->Files()), Numbers{1});
}

TEST_P(SafetyTest, APausedServerLosesItsLocksAndCannotCommit) {
  const auto paused = StartServer();
  const auto stale = paused->Begin();
  Lock(*stale, table_);
  Stage(*stale, table_, {1});
  clock_.Advance(kHour);
  Commit([&](Transaction& transaction) { Lock(transaction, table_); });
  paused->Heartbeat();
  EXPECT_TRUE(CommitFails(*stale, errors::kConflict, "lease"));
  const auto fresh = paused->Begin();
  Stage(*fresh, table_, {2});
  fresh->Commit();
  EXPECT_EQ(Files(table_), Numbers{2});
}

TEST_P(SafetyTest, ALockThatTheMetastoreLostFailsTheCommit) {
  const auto transaction = catalog_->Begin();
  Lock(*transaction, table_);
  Stage(*transaction, table_, {1});
  store_->Write(Durability::kLazy,
                [](KeyValueWriter& writer) { writer.DeleteRange(Keys(1).Under(KeySpace::kLock)); });
  EXPECT_TRUE(CommitFails(*transaction, errors::kConflict, "lost a lock"));
}

TEST_P(SafetyTest, ALoneServerAbortsItsOldTransactionsOnRestart) {
  const auto crashed = catalog_->Begin();
  Lock(*crashed, table_);
  shared_->alone = true;
  const auto restarted = StartServer();
  EXPECT_NO_THROW(Lock(*restarted->Begin(), table_));
}

TEST_P(SafetyTest, CollectionSparesClonesHoldsAndDroppedObjects) {
  Change(table_, {1});
  const ObjectId clone = Clone(table_, schema_, "COPY");
  Change(table_, {2}, {1});
  const Point held = Change(table_, {3}, {2});
  const Point last = Change(table_, {4}, {3});
  Create({.kind = ObjectKind::kStream,
          .parent = schema_,
          .name = "STREAM",
          .holds = {{table_, held.commit, clock_.Now() + (3 * kNanosPerDay)}}});
  EXPECT_EQ(Collect(), Numbers{});
  clock_.Advance(25 * kHour);
  Drop(clone);
  EXPECT_EQ(Collect(), Numbers{2});
  EXPECT_EQ(catalog_->Read()->Changes(table_, held.commit, last.commit).size(), 1);
  EXPECT_TRUE(Throws(errors::kTimeTravelUnavailable, "",
                     [&] { catalog_->Read()->Changes(table_, held.commit - 1, last.commit); }));
  clock_.Advance(25 * kHour);
  EXPECT_EQ(Collect(), Numbers{1});
  clock_.Advance(25 * kHour);
  EXPECT_EQ(Collect(), Numbers{3});
  Drop(database_);
  clock_.Advance(25 * kHour);
  EXPECT_EQ(Collect(), Numbers{4});
}

TEST_P(SafetyTest, CollectionSparesAnotherServersRunningQuery) {
  Change(table_, {1});
  const auto other = StartServer();
  SnapshotPtr query = other->Read();
  Change(table_, {2}, {1});
  clock_.Advance(25 * kHour);
  other->Heartbeat();
  EXPECT_EQ(Collect(), Numbers{});
  EXPECT_EQ(NumbersOf(query->Version(table_)->Files()), Numbers{1});
  query.reset();
  other->Heartbeat();
  EXPECT_EQ(Collect(), Numbers{});
  other->Heartbeat();
  EXPECT_EQ(Sweep(), Numbers{1});
}

TEST_P(SafetyTest, OnlyFilesThatNobodyCanCommitAreOrphans) {
  Change(table_, {1});
  EXPECT_EQ(MarkOrphan(1, 0), 0);
  auto writer = catalog_->Begin();
  const int64_t written = clock_.Now();
  clock_.Advance(kHour);
  EXPECT_EQ(MarkOrphan(2, written), 0);
  writer.reset();
  EXPECT_EQ(MarkOrphan(2, written), 1);
  EXPECT_EQ(Sweep(), Numbers{2});
}

TEST_P(SafetyTest, ACommitRefusesAMarkedFileAndTheSweepWaitsForIt) {
  const auto writer = catalog_->Begin();
  Stage(*writer, table_, {1});
  EXPECT_EQ(MarkOrphan(1, 0), 1);
  EXPECT_EQ(Sweep(), Numbers{});
  EXPECT_TRUE(CommitFails(*writer, errors::kConflict, "marked"));
  EXPECT_EQ(Sweep(), Numbers{1});
}

TEST_P(SafetyTest, APausedServerCannotCommitASweptFileAndReloadsATrimmedLog) {
  const auto paused = StartServer();
  const auto writer = paused->Begin();
  const int64_t written = clock_.Now();
  Stage(*writer, table_, {1});
  const ObjectId created = Create(Table("U"));
  clock_.Advance(kHour);
  EXPECT_EQ(MarkOrphan(1, written), 1);
  EXPECT_EQ(Collect(), Numbers{1});
  Change(table_, {2});
  EXPECT_TRUE(CommitFails(*writer, errors::kConflict, "lease"));
  EXPECT_NE(paused->Read()->Find(created), nullptr);
}

TEST_P(SafetyTest, ACloneRefusesAVersionThatExpiredMeanwhile) {
  const Point point = Change(table_, {1});
  Change(table_, {2}, {1});
  const auto cloning = catalog_->Begin();
  cloning->Clone(table_, point, {schema_, "COPY"});
  Alter(table_, [](Object& table) { table.retention_days = 0; });
  Collect();
  EXPECT_TRUE(CommitFails(*cloning, errors::kTimeTravelUnavailable, "expired"));
}

INSTANTIATE_TEST_SUITE_P(, SafetyTest, testing::Values(BackEnd::kSqlite, BackEnd::kPostgres), BackEndName);

}  // namespace
}  // namespace firn
