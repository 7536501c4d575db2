#pragma once

#include <atomic>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/collector.h"
#include "catalog/stores.h"
#include "support/thrown.h"

namespace firn {

/// Lets several Catalogs share any store as servers would, counts their traffic, and fails their writes.
class SharedStore final : public Metastore {
 public:
  explicit SharedStore(Metastore& store) : store_(store) {}

  void Read(FunctionRef<void(KeyValueReader&)> body) override {
    store_.Read([&](KeyValueReader& reader) {
      Counter counter(entries, reader, nullptr);
      body(counter);
    });
  }
  void Write(Durability durability, FunctionRef<void(KeyValueWriter&)> body) override {
    store_.Write(durability, [&](KeyValueWriter& writer) {
      Counter counter(entries, writer, &writer);
      body(counter);
      if (full) throw Error(errors::kIo, "The disk is full.");
    });
    last_durability = durability;
  }
  bool exclusive() const override { return alone; }

  std::atomic<size_t> entries = 0;  ///< Read or written.
  std::atomic<Durability> last_durability = Durability::kLazy;
  bool full = false;
  bool alone = false;

 private:
  struct Counter final : KeyValueWriter {
    Counter(std::atomic<size_t>& count, KeyValueReader& reader, KeyValueWriter* writer)
        : count(count), reader(reader), writer(writer) {}

    std::vector<std::optional<std::string>> GetMany(std::span<const std::string> keys) override {
      count += keys.size();
      return reader.GetMany(keys);
    }
    std::vector<KeyValue> Scan(const KeyRange& range, size_t limit, ScanOrder order) override {
      std::vector<KeyValue> found = reader.Scan(range, limit, order);
      count += found.size();
      return found;
    }
    void Put(const std::string& key, std::string_view value) override {
      ++count;
      writer->Put(key, value);
    }
    void Delete(const std::string& key) override { writer->Delete(key); }
    void DeleteRange(const KeyRange& range) override { writer->DeleteRange(range); }

    std::atomic<size_t>& count;
    KeyValueReader& reader;
    KeyValueWriter* writer;
  };

  Metastore& store_;
};

/// Tests name a file by a number, which is also the value of its one row.
using Numbers = std::set<uint64_t>;

inline FileId IdOf(uint64_t number) { return {1, number}; }

inline FileMetadata File(uint64_t number) {
  return {{IdOf(number), 100, 1}, {{1, {Value::Integer(number), Value::Integer(number), 0, 1}}}};
}

inline Numbers NumbersOf(const std::vector<FileRef>& files) {
  Numbers numbers;
  for (const FileRef& file : files) EXPECT_TRUE(numbers.insert(file.id.low).second);
  return numbers;
}

/// A server with the empty table DB.S.T.
class CatalogFixture : public StoreTest {
 protected:
  static constexpr int64_t kHour = kNanosPerDay / 24;

  void SetUp() override {
    StoreTest::SetUp();
    if (!store_) return;
    shared_ = std::make_unique<SharedStore>(*store_);
    catalog_ = StartServer();
    Commit([&](Transaction& transaction) {
      database_ = *transaction.Create({.kind = ObjectKind::kDatabase, .name = "DB"});
      schema_ = *transaction.Create({.kind = ObjectKind::kSchema, .parent = database_, .name = "S"});
      table_ = *transaction.Create(Table("T"));
    });
  }

  std::unique_ptr<Catalog> StartServer(AccountId account = 1) {
    return std::make_unique<Catalog>(*shared_, account, clock_, CatalogOptions{.heartbeat_thread = false});
  }

  Object Table(std::string name) const {
    Object table{.parent = schema_, .name = std::move(name)};
    table.table.AddColumn({.name = "A", .type = Type::Number()});
    return table;
  }

  Point Commit(FunctionRef<void(Transaction&)> change, SessionId session = 1) {
    const auto transaction = catalog_->Begin(session);
    change(*transaction);
    return transaction->Commit().point;
  }

  ObjectId Create(const Object& object, IfExists if_exists = IfExists::kFail) {
    ObjectId id = 0;
    Commit([&](Transaction& transaction) { id = transaction.Create(object, if_exists).value_or(0); });
    return id;
  }

  ObjectId Clone(ObjectId source, ObjectId parent, const std::string& name, std::optional<Point> at = {}) {
    ObjectId id = 0;
    Commit([&](Transaction& transaction) { id = *transaction.Clone(source, at, {parent, name}); });
    return id;
  }

  void Drop(ObjectId id) {
    Commit([&](Transaction& transaction) { transaction.Drop(id); });
  }

  void Alter(ObjectId id, FunctionRef<void(Object&)> edit) {
    Object object = *catalog_->Read(1)->Find(id);
    edit(object);
    Commit([&](Transaction& transaction) { transaction.Alter(object); });
  }

  static void Stage(Transaction& transaction, ObjectId table, const Numbers& added,
                    const Numbers& removed = {}) {
    std::vector<FileMetadata> files;
    std::vector<FileId> ids;
    for (const uint64_t number : added) files.push_back(File(number));
    for (const uint64_t number : removed) ids.push_back(IdOf(number));
    transaction.ChangeFiles(table, std::move(files), std::move(ids));
  }

  Point Change(ObjectId table, const Numbers& added, const Numbers& removed = {}) {
    return Commit([&](Transaction& transaction) { Stage(transaction, table, added, removed); });
  }

  Numbers Files(ObjectId table) { return NumbersOf(catalog_->Read()->Version(table)->Files()); }
  Numbers FilesAt(ObjectId table, Point point) {
    return NumbersOf(catalog_->Read()->VersionAt(table, point)->Files());
  }

  /// Waits a second, and returns the files then deleted.
  Numbers Sweep() {
    clock_.Advance(kNanosPerSecond);
    Numbers deleted;
    Collector(*catalog_, 0).Sweep([&](FileId id) { deleted.insert(id.low); });
    return deleted;
  }

  Numbers Collect() {
    Collector collector(*catalog_, 0);
    collector.ExpireHistory();
    collector.MarkUnreachable();
    return Sweep();
  }

  Clock clock_;
  Cancellation running_;
  std::unique_ptr<SharedStore> shared_;
  std::unique_ptr<Catalog> catalog_;
  ObjectId database_ = 0;
  ObjectId schema_ = 0;
  ObjectId table_ = 0;
};

}  // namespace firn
