#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "services/account.h"
#include "services/deployment.h"
#include "services/stores.h"
#include "services/upkeep/table_reader.h"
#include "services/upkeep/upkeep.h"
#include "storage/partition_layout.h"
#include "support/faulty_stores.h"
#include "support/temp_folder.h"

// Runs random statements, upkeep, restarts and clock jumps under faults, and compares every retained version
// of every table with a model.
namespace firn {
namespace {

constexpr int kSteps = 400;
constexpr int kStepsBetweenChecks = 40;
/// No small multiple of it comes near a whole number of days, so the model need not follow real time.
constexpr int64_t kJumpNanos = 433 * 60 * kNanosPerSecond;
constexpr int64_t kNull = -1;

/// The values of a row, or the defaults of a table, by column number. 0 is the row's key, and 1 a value.
using Cells = std::map<int, int64_t>;

struct Contents {
  Cells defaults = {{0, kNull}, {1, kNull}};
  std::map<int64_t, Cells> rows;
};

struct Version {
  std::string clause;  // The AT that reads it.
  int64_t time = 0;
  Contents contents;
};

struct ModelTable {
  Contents now;
  std::vector<Version> versions;
  int64_t retention_days = 1;
  /// What is older has been beyond the retention at some time, and may be gone.
  int64_t kept_since = 0;
  int64_t dropped = 0;
};

using Rows = std::vector<std::vector<int64_t>>;

/// Old rows are read with today's columns.
Rows Expected(const Contents& then, const Contents& now) {
  Rows rows;
  for (const auto& [key, cells] : then.rows) {
    std::vector<int64_t>& row = rows.emplace_back();
    for (const auto& [column, absent] : now.defaults)
      row.push_back(cells.contains(column) ? cells.at(column) : absent);
  }
  return rows;
}

class ModelTest : public testing::TestWithParam<int> {
 protected:
  ModelTest() {
    Restart();
    for (const char* text : {"create database d", "create schema a", "create schema b"})
      EXPECT_TRUE(Apply(text));
  }

  void Step() {
    const std::string name = RandomName();
    const int64_t choice = Below(100);
    if (choice < 6) return RunUpkeep();
    if (choice < 9) return Jump();
    if (choice < 10) return CloneSchema();
    if (!tables_.contains(name)) return Introduce(name);
    if (choice < 62) return Insert(name);
    if (choice < 78) return ChangeRows(name);
    if (choice < 92) return Alter(name);
    if (choice < 97) return Move(name);
    Introduce(name);
  }

  void CheckEverything() {
    Restart();  // Or a cache could stand in for a file that was wrongly deleted.
    for (auto& [name, table] : tables_) {
      EXPECT_EQ(Select(name, ""), Expected(table.now, table.now)) << name;
      for (const Version& version : table.versions) {
        const std::optional<Rows> rows = Select(name, version.clause);
        if (version.time < Now() - (table.retention_days * kNanosPerDay)) {
          EXPECT_FALSE(rows) << name << version.clause;
        } else if (rows || version.time > table.kept_since) {
          EXPECT_EQ(rows, Expected(version.contents, table.now)) << name << version.clause;
          ++versions_read_;
        }
      }
      std::erase_if(table.versions,
                    [&](const Version& old) { return old.time < Now() - (4 * kNanosPerDay); });
    }
  }

  void CheckThatNothingIsLeftBehind() {
    ASSERT_EQ(Run("drop database d")->state(), QueryState::kSucceeded);
    for (int round = 0; round < 4; ++round) {
      Advance(4 * kNanosPerDay);
      firn_->upkeep().RunNow();
    }
    EXPECT_EQ(firn_->store().List(kPartitionPrefix).size(), 0U);
  }

  Fuse fuse_;
  int versions_read_ = 0;
  int tables_rewritten_ = 0;

 private:
  int64_t Below(size_t limit) { return static_cast<int64_t>(random_() % limit); }
  int64_t Now() const { return firn_->clock().Now(); }
  std::string RandomName() {
    const int64_t number = Below(6);
    return fmt::format("{}.T{}", number < 4 ? "A" : "B", number % 4);
  }

  Catalog& catalog() { return firn_->account().catalog(); }

  void Advance(int64_t nanos) {
    skipped_nanos_ += nanos;
    firn_->clock().Advance(nanos);
  }

  void Restart() {
    session_.reset();
    firn_.reset();
    const DeploymentOptions options{.data_folder = fmt::format("{}/cache{}", folder_.path(), ++restarts_),
                                    .file_rows = 12,
                                    .test_controls = true};
    firn_ = std::make_unique<Deployment>(options, [&] {
      return Stores(
          std::make_unique<FaultyObjectStore>(OpenLocalStore(folder_.path() + "/objects"), fuse_),
          std::make_unique<FaultyMetastore>(OpenSqliteMetastore(folder_.path() + "/metastore.db"), fuse_));
    });
    firn_->clock().Advance(skipped_nanos_);
    session_ = firn_->OpenTrustedSession({.database = "d", .parameters = {{"LOCK_TIMEOUT", "0"}}});
  }

  std::shared_ptr<Query> Run(const std::string& text) {
    std::shared_ptr<Query> query = firn_->Submit(session_, {text});
    query->Wait();
    return query;
  }

  /// Nothing if the history is gone.
  std::optional<Rows> Select(const std::string& name, const std::string& clause) {
    const auto query = Run(fmt::format("select * from {}{} order by 1", name, clause));
    if (query->state() == QueryState::kFailed) {
      EXPECT_EQ(query->error().code(), errors::kTimeTravelUnavailable.code) << query->error().what();
      return std::nullopt;
    }
    const ResultSet& result = query->result().rows;
    Rows rows(result.rows());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < result.columns.size(); ++column) {
        const Value value = result.ValueAt(row, column);
        rows[row].push_back(value.is_null() ? kNull : static_cast<int64_t>(value.integer()));
      }
    }
    return rows;
  }

  void WithFaults(size_t operations, FunctionRef<void()> body) {
    if (!tables_.empty() && Below(3) == 0) fuse_.Arm(static_cast<int>(Below(operations)));
    body();
    fuse_.Disarm();
    catalog().Heartbeat();
  }

  /// Whether the statement took effect. Only a fault may make it fail, and only a lost reply may hide a
  /// commit.
  bool Apply(const std::string& text) {
    const CommitNumber before = catalog().Read()->point().commit;
    const int faults = fuse_.blown();
    std::shared_ptr<Query> query;
    WithFaults(12, [&] { query = Run(text); });
    last_clause_ =
        Below(2) == 0 ? AtPresent() : fmt::format(" at(statement => '{}')", query->id().ToString());
    if (query->state() == QueryState::kSucceeded) return true;
    EXPECT_GT(fuse_.blown(), faults) << text << ": " << query->error().what();
    const bool committed = catalog().Read()->point().commit > before;
    EXPECT_TRUE(!committed || query->error().code() == errors::kCommitUnknown.code) << text;
    return committed;
  }

  std::string AtPresent() const { return fmt::format(" at(timestamp => to_timestamp_ntz({}, 9))", Now()); }

  void Remember(ModelTable& table) const {
    table.versions.push_back({last_clause_, Now(), table.now});
    table.kept_since = std::max(table.kept_since, Now() - (table.retention_days * kNanosPerDay));
  }

  /// Also tells a table's unchanged rows from a version that has expired.
  void RememberAll() {
    last_clause_ = AtPresent();
    for (auto& [name, table] : tables_) Remember(table);
  }

  void Drop(const std::string& name) {
    if (auto entry = tables_.extract(name)) {
      entry.mapped().dropped = Now();
      dropped_[name].push_back(std::move(entry.mapped()));
    }
  }

  void Add(const std::string& name, Contents contents, int64_t retention_days) {
    Drop(name);
    Remember(tables_[name] = {.now = std::move(contents), .retention_days = retention_days});
  }

  /// Creates, clones or restores a table.
  void Introduce(const std::string& name) {
    if (!tables_.contains(name) && Undrop(name)) return;
    const int64_t days = Below(4);
    const std::string source = RandomName();
    Contents contents;
    std::string definition = "(c0 int, c1 int)";
    if (tables_.contains(source)) {
      const ModelTable& table = tables_[source];
      const Version* past = table.versions.empty() ? nullptr : &table.versions[Below(table.versions.size())];
      if (past && (past->time <= table.kept_since || table.retention_days == 0)) past = nullptr;
      contents = past ? past->contents : table.now;
      definition = "clone " + source + (past ? past->clause : "");
    }
    if (Apply(fmt::format("create or replace table {} {} data_retention_time_in_days = {}", name, definition,
                          days))) {
      Add(name, std::move(contents), days);
    }
  }

  bool Undrop(const std::string& name) {
    std::vector<ModelTable>& dropped = dropped_[name];
    std::erase_if(dropped, [&](const ModelTable& table) {
      return table.dropped <= Now() - (table.retention_days * kNanosPerDay);
    });
    if (dropped.empty()) {
      EXPECT_EQ(Run("undrop table " + name)->state(), QueryState::kFailed) << name;
      return false;
    }
    if (Apply("undrop table " + name)) {
      Remember(tables_[name] = std::move(dropped.back()));
      dropped.pop_back();
    }
    return true;
  }

  void CloneSchema() {
    if (!Apply("create or replace schema b clone a")) return;
    const auto is_in_b = [](const auto& entry) { return entry.first.starts_with("B"); };
    std::erase_if(tables_, is_in_b);
    std::erase_if(dropped_, is_in_b);
    for (const auto& [name, table] : std::map(tables_))
      Add("B" + name.substr(1), table.now, table.retention_days);
  }

  void Insert(const std::string& name) {
    ModelTable& table = tables_[name];
    Contents after = table.now;
    std::vector<std::string> rows;
    for (int64_t count = 1 + Below(Below(5) == 0 ? 40 : 3); count > 0; --count) {
      Cells cells = after.defaults;
      cells[0] = ++last_key_;
      cells[1] = Below(100);
      rows.push_back(fmt::format("({}, {})", cells[0], cells[1]));
      after.rows[last_key_] = cells;
    }
    if (!Apply(fmt::format("insert into {} (c0, c1) values {}", name, fmt::join(rows, ", ")))) return;
    table.now = std::move(after);
    Remember(table);
  }

  void ChangeRows(const std::string& name) {
    ModelTable& table = tables_[name];
    auto& rows = table.now.rows;
    const int64_t digit = Below(10);
    const int64_t choice = Below(15);
    if (choice < 8) {
      const int column = table.now.defaults.rbegin()->first;
      if (!Apply(fmt::format("update {} set c{} = c1 + 1 where c0 % 10 = {}", name, column, digit))) return;
      for (auto& [key, cells] : rows) {
        if (key % 10 == digit) cells[column] = cells[1] + 1;
      }
    } else if (choice < 14) {
      if (!Apply(fmt::format("delete from {} where c1 % 10 = {}", name, digit))) return;
      std::erase_if(rows, [&](const auto& row) { return row.second.at(1) % 10 == digit; });
    } else {
      if (!Apply("truncate table " + name)) return;
      rows.clear();
    }
    Remember(table);
  }

  void Alter(const std::string& name) {
    ModelTable& table = tables_[name];
    const auto alter = [&](const std::string& action) {
      return Apply(fmt::format("alter table {} {}", name, action));
    };
    const int last = table.now.defaults.rbegin()->first;
    const int64_t value = Below(4);
    const int64_t choice = Below(5);
    if (choice < 2) {
      constexpr const char* kKeys[] = {"c1", "c1", "c0, c1", "c0 % 7"};
      if (!alter(fmt::format("cluster by ({})", kKeys[value]))) return;
    } else if (choice == 2) {
      if (!alter(fmt::format("set data_retention_time_in_days = {}", value))) return;
      table.kept_since = std::max(table.kept_since, Now() - (table.retention_days * kNanosPerDay));
      table.retention_days = value;
    } else if (choice == 3 && last > 1) {
      if (!alter(fmt::format("drop column c{}", last))) return;
      table.now.defaults.erase(last);
    } else {
      const std::string otherwise = value == 0 ? "" : fmt::format(" default {}", value);
      if (!alter(fmt::format("add column c{} int{}", ++last_column_, otherwise))) return;
      table.now.defaults[last_column_] = value == 0 ? kNull : value;
    }
    Remember(table);
  }

  /// Drops, swaps or renames.
  void Move(const std::string& name) {
    const std::string other = RandomName();
    if (other == name || Below(3) == 0) {
      if (Apply("drop table " + name)) Drop(name);
    } else if (tables_.contains(other)) {
      if (Apply(fmt::format("alter table {} swap with {}", name, other)))
        std::swap(tables_[name], tables_[other]);
    } else if (Apply(fmt::format("alter table {} rename to {}", name, other))) {
      tables_[other] = std::move(tables_.extract(name).mapped());
    }
  }

  void Jump() {
    Advance((1 + Below(3)) * kJumpNanos);
    RememberAll();
  }

  /// For each row of the table, its key and its identity.
  std::map<int64_t, std::pair<Int128, Int128>> Identities(const Snapshot& snapshot, const Object& table) {
    const std::vector<FileRef> files = snapshot.Version(table.id)->Files();
    if (files.empty()) return {};
    QueryControl control;
    Warehouse warehouse({}, firn_->store());
    const TableReader reader(table, warehouse, control);
    const Batch rows = reader.Read(files, reader.StoredValues());
    std::map<int64_t, std::pair<Int128, Int128>> identities;
    for (size_t row = 0; row < rows.rows; ++row) {
      identities[static_cast<int64_t>(rows.columns.front().IntegerAt(row))] = {
          rows.columns.end()[-2].IntegerAt(row), rows.columns.back().IntegerAt(row)};
    }
    return identities;
  }

  void RunUpkeep() {
    const SnapshotPtr before = catalog().Read();
    WithFaults(60, [&] {
      try {
        firn_->upkeep().RunNow();
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).contains("injected fault")) << error.what();
      }
    });
    const SnapshotPtr after = catalog().Read();
    const ObjectPtr database = after->Find(kAccountObject, ObjectKind::kDatabase, "D");
    for (const ObjectPtr& schema : after->List(database->id, ObjectKind::kSchema)) {
      for (const ObjectPtr& table : after->List(schema->id, ObjectKind::kTable)) {
        if (after->Version(table->id)->point().commit <= before->point().commit) continue;
        EXPECT_TRUE(Identities(*before, *table) == Identities(*after, *table)) << table->name;
        ++tables_rewritten_;
      }
    }
    RememberAll();
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  TempFolder folder_;
  std::unique_ptr<Deployment> firn_;
  std::shared_ptr<Session> session_;
  int64_t skipped_nanos_ = 0;
  int restarts_ = 0;

  std::map<std::string, ModelTable> tables_;
  std::map<std::string, std::vector<ModelTable>> dropped_;
  std::string last_clause_;
  int64_t last_key_ = 0;
  int last_column_ = 1;
};

TEST_P(ModelTest, EveryRetainedVersionMatches) {
  for (int step = 1; step <= kSteps && !HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("step {}", step));
    Step();
    if (step % kStepsBetweenChecks == 0) CheckEverything();
  }
  CheckThatNothingIsLeftBehind();
  EXPECT_GT(fuse_.blown(), 0);
  EXPECT_GT(versions_read_, 0);
  EXPECT_GT(tables_rewritten_, 0);
}

int Seeds() {
  const char* seeds = std::getenv("FIRN_TEST_MODEL_SEEDS");
  return seeds == nullptr ? 2 : std::stoi(seeds);
}

INSTANTIATE_TEST_SUITE_P(Seed, ModelTest, testing::Range(0, Seeds()));

}  // namespace
}  // namespace firn
