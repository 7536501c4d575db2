#include <gtest/gtest.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/clock.h"
#include "base/thread_pool.h"
#include "storage/object_store.h"
#include "storage/open_store.h"
#include "support/temp_folder.h"
#include "support/thrown.h"

namespace firn {
namespace {

using Strings = std::vector<std::string>;

enum class BackEnd : uint8_t { kFolder, kS3 };

std::string Noise(size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>((i * 0x9E3779B97F4A7C15) >> 56);
  return bytes;
}

/// Gives each test an empty store. S3's is a prefix on the MinIO that `./dev test` starts.
class ObjectStoreContract : public testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override {
    StorageOptions options;
    if (GetParam() == BackEnd::kS3) {
      const char* endpoint = std::getenv("FIRN_TEST_S3_ENDPOINT");
      if (endpoint == nullptr) GTEST_SKIP() << "FIRN_TEST_S3_ENDPOINT is not set";
      options = {"s3://firn/" + Uuid::Random().ToString(), endpoint};
    }
    store_ = OpenObjectStore(options, folder_.path());
  }

  Strings Keys(std::string_view prefix) const {
    Strings keys;
    for (const ObjectInfo& object : store_->List(prefix)) keys.push_back(object.key);
    return keys;
  }

  TempFolder folder_;
  std::unique_ptr<ObjectStore> store_;
};

INSTANTIATE_TEST_SUITE_P(, ObjectStoreContract, testing::Values(BackEnd::kFolder, BackEnd::kS3),
                         [](const auto& info) { return info.param == BackEnd::kS3 ? "S3" : "Folder"; });

TEST_P(ObjectStoreContract, ReadsWhatWasLastPut) {
  store_->Put("a/b", "old");
  store_->Put("a/b", "0123456789");
  EXPECT_EQ(store_->ReadAll("a/b"), "0123456789");
  const std::vector<ByteRange> ranges{{8, 2}, {0, 3}, {10, 0}, {1, 1}};
  EXPECT_EQ(store_->ReadRanges("a/b", ranges), (Strings{"89", "012", "", "1"}));
  EXPECT_EQ(store_->Read("a/b", {10, 0}), "");
  EXPECT_EQ(store_->Head("a/b")->size, 10U);
  EXPECT_LT(std::abs(store_->Head("a/b")->modified - Clock().Now()), kNanosPerDay);
  EXPECT_FALSE(store_->Head("a"));
  for (const ByteRange past : {ByteRange{8, 3}, {10, 1}, {11, 0}, {1, UINT64_MAX}}) {
    EXPECT_TRUE(Throws(errors::kCorrupt, "a/b", [&] { store_->Read("a/b", past); })) << past.offset;
  }
  EXPECT_TRUE(Throws(errors::kIo, "a/c", [&] { store_->ReadAll("a/c"); }));
  EXPECT_TRUE(Throws(errors::kIo, "a/c", [&] { store_->Read("a/c", {0, 1}); }));
  store_->Put("empty", "");
  EXPECT_EQ(store_->ReadAll("empty"), "");
  EXPECT_TRUE(Throws(errors::kCorrupt, "empty", [&] { store_->Read("empty", {0, 1}); }));
}

TEST_P(ObjectStoreContract, AnUploadShowsOnlyWhenFinished) {
  const std::string large = Noise((size_t{25} << 20) + 5);
  store_->StartUpload("abandoned")->Append(std::string_view(large).substr(0, size_t{9} << 20));
  const std::unique_ptr<Upload> upload = store_->StartUpload("kept");
  upload->Append(std::string_view(large).substr(0, 3));
  upload->Append(std::string_view(large).substr(3));
  EXPECT_EQ(Keys(""), Strings{});
  upload->Finish();
  EXPECT_EQ(Keys(""), Strings{"kept"});
  EXPECT_TRUE(store_->ReadAll("kept") == large);
  EXPECT_EQ(FileSystem::Local().ListFolder(folder_.path() + "/objects/.uploads"), Strings{});

  std::vector<ByteRange> ranges{{large.size() - 9, 9}, {5, size_t{9} << 20}};
  for (uint64_t offset = 0; offset < large.size() - 100; offset = (offset * 2) + 70)
    ranges.push_back({offset, 100});
  const Strings parts = store_->ReadRanges("kept", ranges);
  for (size_t i = 0; i < ranges.size(); ++i)
    EXPECT_TRUE(parts[i] == large.substr(ranges[i].offset, ranges[i].length)) << i;
}

TEST_P(ObjectStoreContract, OneOfRacingCreatorsWins) {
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

TEST_P(ObjectStoreContract, ListsByPrefixAndDeletes) {
  for (const char* key : {"s/data2", "s/data/x", "s/data1", "s/other", "t"}) store_->Put(key, "");
  EXPECT_EQ(Keys("s/data"), (Strings{"s/data/x", "s/data1", "s/data2"}));
  EXPECT_EQ(Keys("s/data/"), Strings{"s/data/x"});
  EXPECT_EQ(Keys("none/"), Strings{});
  store_->Delete("s/data/x");
  store_->Delete("s/data/x");
  store_->Put("s/data", "the folder of that name is gone");
  EXPECT_EQ(Keys("s/d"), (Strings{"s/data", "s/data1", "s/data2"}));
}

TEST_P(ObjectStoreContract, ListsMoreThanAPage) {
  Strings keys;
  for (int i = 1000; i < 2003; ++i) keys.push_back(std::to_string(i));
  ThreadPool(8).ParallelFor(keys.size(), [&](size_t index, size_t) { store_->Put(keys[index], ""); });
  EXPECT_EQ(Keys(""), keys);
}

TEST_P(ObjectStoreContract, KeysAreTakenLiterally) {
  const Strings keys{"k/%41%", "k/<&>?#=", "k/a b", "k/a+b", "k/é"};
  for (const std::string& key : keys) store_->Put(key, key);
  EXPECT_EQ(Keys("k/"), keys);
  EXPECT_EQ(Keys("k/a+"), Strings{"k/a+b"});
  for (const std::string& key : keys) EXPECT_EQ(store_->ReadAll(key), key);
}

TEST_P(ObjectStoreContract, AccountsSeeOnlyTheirOwnObjects) {
  const std::unique_ptr<ObjectStore> one = OpenAccountStore(*store_, "1");
  const std::unique_ptr<ObjectStore> twelve = OpenAccountStore(*store_, "12");
  one->Put("k", "one");
  twelve->Put("k", "twelve");
  ASSERT_EQ(one->List("").size(), 1U);
  EXPECT_EQ(one->List("").front().key, "k");
  EXPECT_EQ(one->Head("k")->key, "k");
  EXPECT_EQ(Keys(""), (Strings{"1/k", "12/k"}));
  for (const char* key : {"../12/k", "a/../../12/k", "/k", "a//b", "a/", ""}) {
    EXPECT_TRUE(Throws(errors::kInvalidArgument, "", [&] { one->Put(key, "x"); })) << key;
  }
  EXPECT_TRUE(Throws(errors::kInvalidArgument, "", [&] { one->List("../"); }));
  EXPECT_EQ(twelve->ReadAll("k"), "twelve");
}

TEST_P(ObjectStoreContract, APresignedUrlNeedsNoCredentials) {
  store_->Put("1/a b", "shared");
  const std::optional<std::string> url = OpenAccountStore(*store_, "1")->PresignGet("a b", 60);
  ASSERT_EQ(url.has_value(), GetParam() == BackEnd::kS3);
  if (!url) return;
  ASSERT_TRUE(url->starts_with(std::getenv("FIRN_TEST_S3_ENDPOINT"))) << *url;
  // NOLINTNEXTLINE(bugprone-command-processor)
  FILE* curl = popen(("curl --silent --noproxy '*' '" + *url + "'").c_str(), "r");
  std::string body(100, '\0');
  body.resize(std::fread(body.data(), 1, body.size(), curl));
  pclose(curl);
  EXPECT_EQ(body, "shared");
}

}  // namespace
}  // namespace firn
