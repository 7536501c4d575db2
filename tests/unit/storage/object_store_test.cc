#include "storage/object_store.h"

#include <gtest/gtest.h>

#include <atomic>

#include "base/thread_pool.h"
#include "support/temp_folder.h"
#include "support/thrown.h"

namespace firn {
namespace {

using Strings = std::vector<std::string>;

Strings Keys(ObjectStore& store, std::string_view prefix) {
  Strings keys;
  for (const ObjectInfo& object : store.List(prefix)) keys.push_back(object.key);
  return keys;
}

/// Notes each sync and move, and can play a full disk.
class WatchedFileSystem final : public FileSystem {
 public:
  Strings events;
  bool full = false;

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<File>(*this, Local().Create(path));
  }
  Moved Move(const std::string& from, const std::string& to, bool replace) override {
    const Moved moved = Local().Move(from, to, replace);
    if (moved == Moved::kYes) events.push_back("move " + to);
    return moved;
  }
  void SyncFolder(const std::string& path) override { events.push_back("sync " + path); }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override { return Local().Open(path); }
  std::optional<FileStatus> Status(const std::string& path) override { return Local().Status(path); }
  void Touch(const std::string& path) override { Local().Touch(path); }
  void Remove(const std::string& path) override { Local().Remove(path); }
  void MakeFolders(const std::string& path) override { Local().MakeFolders(path); }
  bool RemoveFolderIfEmpty(const std::string& path) override { return Local().RemoveFolderIfEmpty(path); }
  Strings ListFolder(const std::string& path) override { return Local().ListFolder(path); }

 private:
  struct File final : WritableFile {
    File(WatchedFileSystem& owner, std::unique_ptr<WritableFile> file)
        : owner(owner), file(std::move(file)) {}
    void Append(std::string_view bytes) override {
      if (owner.full) throw Error(errors::kIo, "No space left on device");
      file->Append(bytes);
    }
    void Sync() override { owner.events.emplace_back("sync file"); }

    WatchedFileSystem& owner;
    std::unique_ptr<WritableFile> file;
  };
};

class ObjectStoreTest : public testing::Test {
 protected:
  TempFolder folder_;
  std::unique_ptr<ObjectStore> store_ = OpenLocalStore(folder_.path() + "/objects");
};

TEST_F(ObjectStoreTest, ReadsWhatWasLastPut) {
  store_->Put("a/b", "old");
  store_->Put("a/b", "0123456789");
  EXPECT_EQ(store_->ReadAll("a/b"), "0123456789");
  const std::vector<ByteRange> ranges{{8, 2}, {0, 3}, {10, 0}};
  EXPECT_EQ(store_->ReadRanges("a/b", ranges), (Strings{"89", "012", ""}));
  EXPECT_EQ(store_->Head("a/b")->size, 10U);
  EXPECT_FALSE(store_->Head("a"));
  EXPECT_TRUE(Throws(errors::kCorrupt, "a/b", [&] { store_->Read("a/b", {8, 3}); }));
  EXPECT_TRUE(Throws(errors::kIo, "a/c", [&] { store_->ReadAll("a/c"); }));
}

TEST_F(ObjectStoreTest, AnUploadShowsOnlyWhenFinished) {
  store_->StartUpload("abandoned")->Append("x");
  const std::unique_ptr<Upload> upload = store_->StartUpload("kept");
  upload->Append("ab");
  upload->Append("cd");
  EXPECT_EQ(Keys(*store_, ""), Strings{});
  upload->Finish();
  EXPECT_EQ(Keys(*store_, ""), Strings{"kept"});
  EXPECT_EQ(store_->ReadAll("kept"), "abcd");
  EXPECT_EQ(FileSystem::Local().ListFolder(folder_.path() + "/objects/.uploads"), Strings{});
}

TEST_F(ObjectStoreTest, OneOfRacingCreatorsWins) {
  std::atomic<int> wins = 0;
  std::atomic<size_t> winner = 0;
  ThreadPool(4).ParallelFor(8, [&](size_t index, size_t) {
    if (!store_->CreateIfAbsent("new/marker", std::to_string(index))) return;
    ++wins;
    winner = index;
  });
  EXPECT_EQ(wins, 1);
  EXPECT_EQ(store_->ReadAll("new/marker"), std::to_string(winner));
}

TEST_F(ObjectStoreTest, ListsByPrefixAndDeletes) {
  for (const char* key : {"s/data2", "s/data/x", "s/data1", "s/other", "t"}) store_->Put(key, "");
  EXPECT_EQ(Keys(*store_, "s/data"), (Strings{"s/data/x", "s/data1", "s/data2"}));
  EXPECT_EQ(Keys(*store_, "s/data/"), Strings{"s/data/x"});
  EXPECT_EQ(Keys(*store_, "none/"), Strings{});
  store_->Delete("s/data/x");
  store_->Delete("s/data/x");
  store_->Put("s/data", "the folder of that name is gone");
  EXPECT_EQ(Keys(*store_, "s/d"), (Strings{"s/data", "s/data1", "s/data2"}));
  EXPECT_TRUE(Throws(errors::kIo, "t/u", [&] { store_->Put("t/u", ""); }));
}

TEST_F(ObjectStoreTest, AccountsSeeOnlyTheirOwnObjects) {
  const std::unique_ptr<ObjectStore> one = OpenAccountStore(*store_, "1");
  const std::unique_ptr<ObjectStore> twelve = OpenAccountStore(*store_, "12");
  one->Put("k", "one");
  twelve->Put("k", "twelve");
  EXPECT_EQ(Keys(*one, ""), Strings{"k"});
  EXPECT_EQ(one->Head("k")->key, "k");
  EXPECT_EQ(Keys(*store_, ""), (Strings{"1/k", "12/k"}));
  for (const char* key : {"../12/k", "a/../../12/k", "/k", "a//b", "a/", ""}) {
    EXPECT_TRUE(Throws(errors::kInvalidArgument, "", [&] { one->Put(key, "x"); })) << key;
  }
  EXPECT_TRUE(Throws(errors::kInvalidArgument, "", [&] { one->List("../"); }));
  EXPECT_EQ(twelve->ReadAll("k"), "twelve");
}

TEST_F(ObjectStoreTest, SyncsTheFileThenEachFolderAboveIt) {
  WatchedFileSystem files;
  const std::string& root = folder_.path();
  OpenLocalStore(root, files)->Put("a/b/c", "x");
  EXPECT_EQ(files.events, (Strings{"sync file", "move " + root + "/a/b/c", "sync " + root + "/a/b",
                                   "sync " + root + "/a", "sync " + root}));
}

TEST_F(ObjectStoreTest, AFailedWriteKeepsTheOldObject) {
  WatchedFileSystem files;
  const std::unique_ptr<ObjectStore> store = OpenLocalStore(folder_.path(), files);
  store->Put("ledger", "old");
  files.full = true;
  EXPECT_TRUE(Throws(errors::kIo, "ledger", [&] { store->Put("ledger", "new"); }));
  EXPECT_EQ(store->ReadAll("ledger"), "old");
}

}  // namespace
}  // namespace firn
