#include "storage/object_store.h"

#include <gtest/gtest.h>

#include "support/temp_folder.h"
#include "support/thrown.h"

namespace firn {
namespace {

using Strings = std::vector<std::string>;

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

class LocalStoreTest : public testing::Test {
 protected:
  TempFolder folder_;
  std::unique_ptr<ObjectStore> store_ = OpenLocalStore(folder_.path() + "/objects");
};

TEST_F(LocalStoreTest, AnObjectCannotAlsoBeAFolder) {
  store_->Put("t", "");
  EXPECT_TRUE(Throws(errors::kIo, "t/u", [&] { store_->Put("t/u", ""); }));
}

TEST_F(LocalStoreTest, SyncsTheFileThenEachFolderAboveIt) {
  WatchedFileSystem files;
  const std::string& root = folder_.path();
  OpenLocalStore(root, files)->Put("a/b/c", "x");
  EXPECT_EQ(files.events, (Strings{"sync file", "move " + root + "/a/b/c", "sync " + root + "/a/b",
                                   "sync " + root + "/a", "sync " + root}));
}

TEST_F(LocalStoreTest, AFailedWriteKeepsTheOldObject) {
  WatchedFileSystem files;
  const std::unique_ptr<ObjectStore> store = OpenLocalStore(folder_.path(), files);
  store->Put("ledger", "old");
  files.full = true;
  EXPECT_TRUE(Throws(errors::kIo, "ledger", [&] { store->Put("ledger", "new"); }));
  EXPECT_EQ(store->ReadAll("ledger"), "old");
}

}  // namespace
}  // namespace firn
